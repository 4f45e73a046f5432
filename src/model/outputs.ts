// Cutting and joining batches.
import { type ModelOutputs, OUTPUT_NAMES } from './metadata.js';

function mapOutputs(make: (name: keyof ModelOutputs) => Float32Array): ModelOutputs {
  return Object.fromEntries(OUTPUT_NAMES.map((name) => [name, make(name)])) as ModelOutputs;
}

/** A view of `count` rows, starting at row `first`. */
export function outputRows(outputs: ModelOutputs, first: number, count: number): ModelOutputs {
  return mapOutputs((name) => {
    const width = outputs[name].length / outputs.p_value.length;
    return outputs[name].subarray(first * width, (first + count) * width);
  });
}

export function concatenateInto<T extends Float32Array | Uint8Array>(target: T, parts: T[]): T {
  let offset = 0;
  for (const part of parts) {
    target.set(part, offset);
    offset += part.length;
  }
  return target;
}

export function totalLength(parts: ArrayLike<number>[]): number {
  return parts.reduce((length, part) => length + part.length, 0);
}

export function joinOutputs(batches: ModelOutputs[]): ModelOutputs {
  return mapOutputs((name) => {
    const parts = batches.map((batch) => batch[name]);
    return concatenateInto<Float32Array>(new Float32Array(totalLength(parts)), parts);
  });
}
