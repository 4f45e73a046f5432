// The antialiased Catmull-Rom kernel, rounded the way Pillow's BICUBIC is, so that Python can match it.

export const PRECISION = 22;

/** For each output pixel along one axis, the run of source pixels it reads and their fixed-point weights. */
export interface AxisWeights {
  /** The source pixels that any output reads: `span` of them, from `first`. */
  first: number;
  span: number;
  /** Where each output's run begins, counted from `first`. */
  starts: Int32Array;
  counts: Int32Array;
  /** The runs' weights, one after another. */
  weights: Int32Array;
  /** Each output is one source pixel, unchanged. */
  copies: boolean;
}

const CACHE_ENTRIES = 64;
const cache = new Map<string, AxisWeights>();

/** Maps the interval [from, to) of an axis `length` pixels long onto `outputs` pixels. */
export function axisWeights(length: number, from: number, to: number, outputs: number): AxisWeights {
  const key = `${length} ${from} ${to} ${outputs}`;
  let axis = cache.get(key);
  if (!axis) {
    if (cache.size === CACHE_ENTRIES) cache.clear();
    axis = computeWeights(length, Math.fround(from), Math.fround(to), outputs);
    cache.set(key, axis);
  }
  return axis;
}

function computeWeights(length: number, from: number, to: number, outputs: number): AxisWeights {
  const scale = Math.fround(to - from) / outputs;
  const stretch = Math.max(1, scale);
  const copies = scale === 1 && Number.isInteger(from);
  const reach = copies ? 0.5 : 2 * stretch;
  const starts = new Int32Array(outputs);
  const counts = new Int32Array(outputs);
  const weights: number[] = [];
  for (let output = 0; output < outputs; output++) {
    const centre = from + (output + 0.5) * scale;
    const start = Math.max(0, Math.trunc(centre - reach + 0.5));
    const end = Math.min(length, Math.trunc(centre + reach + 0.5));
    const run: number[] = [];
    for (let x = start; x < end; x++) run.push(catmullRom(Math.abs(x - centre + 0.5) / stretch));
    const total = run.reduce((sum, weight) => sum + weight, 0);
    for (const weight of run) weights.push(toFixedPoint(weight / total));
    starts[output] = start;
    counts[output] = end - start;
  }
  const first = starts[0];
  const span = starts[outputs - 1] + counts[outputs - 1] - first;
  return {
    first,
    span,
    starts: starts.map((x) => x - first),
    counts,
    weights: new Int32Array(weights),
    copies,
  };
}

function catmullRom(x: number): number {
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

function toFixedPoint(weight: number): number {
  return Math.sign(weight) * Math.round(Math.abs(weight) * 2 ** PRECISION);
}
