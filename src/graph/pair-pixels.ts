// onnxruntime's int8 kernel is under half as efficient with 16 filters as with 32. So a narrow convolution
// works out two neighbouring pixels at once, as twice the filters. In the channels-last memory that int8
// runs on, that is already the same image, and the reshaping back costs nothing.
import type { Constant, Graph, Node } from './graph.js';

const NARROW = 16;

/** The 3×3 convolutions with few filters that run at the input's full width, if that is even. */
export function narrowConvolutions(graph: Graph): Set<Node> {
  const narrow = new Set<Node>();
  if (Number(graph.inputs[0].dims[2]) % 2 !== 0) return narrow;
  for (const node of graph.nodes) {
    const { strides, kernel_shape: window, pads } = node.attributes;
    if (strides && String(strides) !== '1,1') break;
    const filters = graph.constants.get(node.inputs[1])?.dims[0];
    if (node.op === 'Conv' && filters === NARROW && `${window} ${pads}` === '3,3 1,1,1,1') narrow.add(node);
  }
  return narrow;
}

export const PAIRED_WINDOW: Node['attributes'] = {
  kernel_shape: [3, 4],
  strides: [1, 2],
  pads: [1, 1, 1, 1],
};

/** Each filter twice: at the left of a window one column wider, and then at its right. */
export function pairedOperands([filter, bias]: Constant[]): Constant[] {
  const rows = filter.data.length / 3;
  const data = new Float32Array(2 * rows * 4);
  for (const side of [0, 1]) {
    for (let row = 0; row < rows; row++) {
      data.set(filter.data.subarray(row * 3, row * 3 + 3) as Float32Array, (side * rows + row) * 4 + side);
    }
  }
  const offsets = bias.data as Float32Array;
  return [
    { data, dims: [2 * NARROW, filter.dims[1], 3, 4] },
    { data: Float32Array.of(...offsets, ...offsets), dims: [2 * NARROW] },
  ];
}

export function unpaired(graph: Graph, pairs: string): string {
  const channelsLast = graph.add('Transpose', [pairs], { perm: [0, 2, 3, 1] });
  const pixels = graph.add('Reshape', [channelsLast, graph.integers([0, 0, -1, NARROW])]);
  return graph.add('Transpose', [pixels], { perm: [0, 3, 1, 2] });
}
