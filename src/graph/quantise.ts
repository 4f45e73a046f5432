// Static int8 quantisation in ONNX's QDQ form: uint8 activations, and int8 filters with a scale for each
// output channel. It covers convolutions and what lies between them; the head and the screen stay fp32.
import { meanOf, rowOf } from '../rows.js';
import { type Constant, Graph, type Node } from './graph.js';
import { narrowConvolutions, PAIRED_WINDOW, pairedOperands, unpaired } from './pair-pixels.js';
import { integerProduct } from './quantise-products.js';

/** Gives a graph's outputs for each of several small batches of typical inputs. */
export type RunBatches = (graph: Graph) => Promise<Record<string, Float32Array>>;

interface Grid {
  scale: number;
  zeroPoint: number;
}

function copyOf(graph: Graph, prefix = 'q'): Graph {
  const copy = new Graph(prefix);
  copy.inputs.push(...graph.inputs);
  for (const [name, constant] of graph.constants) copy.constants.set(name, constant);
  return copy;
}

/** The nodes to run in int8, each with the tensor it will yield: its own output, or that of the ReLU after it. */
function integerNodes(graph: Graph): Map<Node, string> {
  const readers = graph.readers();
  const results = new Map<Node, string>();
  const integers = new Set<string>();
  for (const node of graph.nodes) {
    const between = ['Add', 'MaxPool'].includes(node.op) && node.inputs.every((name) => integers.has(name));
    if (node.op !== 'Conv' && !between) continue;
    const [next, ...others] = readers.get(node.outputs[0]) ?? [];
    const result = (next?.op === 'Relu' && others.length === 0 ? next : node).outputs[0];
    results.set(node, result);
    integers.add(result);
  }
  return results;
}

/** A tensor's range is the mean of its batches' extremes, which gives up rare peaks for finer steps. */
async function measureGrids(graph: Graph, tensors: string[], run: RunBatches): Promise<Map<string, Grid>> {
  const probe = copyOf(graph);
  probe.nodes = [...graph.nodes];
  const extremes = tensors.map((name) =>
    ['ReduceMin', 'ReduceMax'].map((op) => probe.add(op, [name], { keepdims: 0 })),
  );
  probe.outputs.push(...extremes.flat().map((name) => ({ name, type: 'float32' as const, dims: [] })));
  probe.prune();
  const measured = await run(probe);
  return new Map(
    tensors.map((name, index) => {
      const [lowest, highest] = extremes[index].map((output) => meanOf(measured[output]));
      const low = Math.min(lowest, 0);
      const scale = Math.max(highest - low, -low, 1e-6) / 255;
      return [name, { scale, zeroPoint: Math.round(-low / scale) }];
    }),
  );
}

/**
 * Rounds each kernel so that its sum stays nearest the truth. Neighbouring pixels are alike, so errors that
 * cancel within a kernel cancel in its output.
 */
function roundKeepingSums(values: Float32Array, kernelSize: number): Int8Array {
  const integers = new Int8Array(values.length);
  for (let first = 0; first < values.length; first += kernelSize) {
    const errorAt = (index: number): number => values[index] - integers[index];
    let shortfall = 0;
    for (let index = first; index < first + kernelSize; index++) {
      integers[index] = Math.round(values[index]);
      shortfall += errorAt(index);
    }
    const direction = Math.sign(shortfall);
    for (let moves = Math.round(Math.abs(shortfall)); moves > 0; moves--) {
      let nearest = first;
      for (let index = first; index < first + kernelSize; index++) {
        if (direction * errorAt(index) > direction * errorAt(nearest)) nearest = index;
      }
      integers[nearest] = Math.min(Math.max(integers[nearest] + direction, -127), 127);
    }
  }
  return integers;
}

/** The filter and the bias of a convolution, as dequantised integers. */
function quantisedOperands(target: Graph, [filter, bias]: Constant[], inputScale: number): string[] {
  const channels = filter.dims[0];
  const width = filter.data.length / channels;
  const [weights, biases] = [filter.data, bias.data] as Float32Array[];
  const scales = biases.map((offset, channel) => {
    const largest = rowOf(weights, width, channel).reduce(
      (most, weight) => Math.max(most, Math.abs(weight)),
      0,
    );
    // A channel whose filter has died still needs room for its bias in an int32.
    return Math.max(largest / 127, Math.abs(offset) / inputScale / 2 ** 30, 1e-12);
  });
  const dequantised = (
    data: Int8Array | Int32Array,
    dims: number[],
    scale: Float32Array,
    zeros: typeof data,
  ): string =>
    target.add(
      'DequantizeLinear',
      [target.constant(data, dims), target.constant(scale, [channels]), target.constant(zeros, [channels])],
      { axis: 0 },
    );
  const steps = weights.map((weight, index) => weight / scales[Math.floor(index / width)]);
  const integers = roundKeepingSums(steps, filter.dims[2] * filter.dims[3]);
  const biasScales = scales.map((scale) => scale * inputScale);
  const offsets = Int32Array.from(biases, (offset, channel) => Math.round(offset / biasScales[channel]));
  return [
    dequantised(integers, filter.dims, scales, new Int8Array(channels)),
    dequantised(offsets, [channels], biasScales, new Int32Array(channels)),
  ];
}

export async function quantise(graph: Graph, run: RunBatches): Promise<Graph> {
  const results = integerNodes(graph);
  if (results.size === 0) return graph;
  const tensors = new Set([...results].flatMap(([node, result]) => [node.inputs[0], result]));
  const grids = await measureGrids(graph, [...tensors], run);
  const target = copyOf(graph);
  target.outputs.push(...graph.outputs);
  const renamed = new Map<string, string>();
  const narrow = narrowConvolutions(graph);
  const snap = (name: string, node: Node): void => {
    const { scale, zeroPoint } = grids.get(name) as Grid;
    const grid = [target.scalar(scale), target.constant(Uint8Array.of(zeroPoint), [])];
    const integers = target.add('QuantizeLinear', [node.outputs[0], ...grid]);
    const image = narrow.has(node) ? unpaired(target, integers) : integers;
    renamed.set(name, target.add('DequantizeLinear', [image, ...grid]));
  };
  for (const node of graph.nodes) {
    // A ReLU that a grid starting at zero has already applied.
    if (renamed.has(node.outputs[0])) continue;
    const inputs = node.inputs.map((name) => renamed.get(name) ?? name);
    const result = results.get(node) ?? node.outputs[0];
    if (node.op === 'Conv') {
      const stored = node.inputs.slice(1).map((name) => graph.constants.get(name) as Constant);
      const operands = narrow.has(node) ? pairedOperands(stored) : stored;
      inputs.splice(1, 2, ...quantisedOperands(target, operands, (grids.get(node.inputs[0]) as Grid).scale));
    }
    // Pooling runs on integers only if its grid stays the same.
    if (node.op === 'MaxPool' && results.has(node)) grids.set(result, grids.get(node.inputs[0]) as Grid);
    target.nodes.push({ ...node, inputs, ...(narrow.has(node) && { attributes: PAIRED_WINDOW }) });
    if (grids.has(result)) snap(result, node);
  }
  target.prune();
  return target;
}

/** For a graph with no head, whose every product with a constant matrix can run in int8. */
export function quantiseProducts(graph: Graph): Graph {
  const target = copyOf(graph, 'product_');
  target.outputs.push(...graph.outputs);
  for (const node of graph.nodes) {
    const matrix = node.op === 'MatMul' && graph.constants.get(node.inputs[1]);
    const inputs = matrix && [integerProduct(target, node.inputs[0], matrix)];
    target.nodes.push(inputs ? { ...node, op: 'Identity', inputs } : node);
  }
  target.prune();
  return target;
}
