// Int8 for the matrix products of a transformer. A few of its tokens are many times larger than the rest, which
// one static scale cannot serve, so each row finds its own scale as the graph runs. No row affects another.
import type { Constant, Graph } from './graph.js';
import { ONNX_TYPES } from './to-onnx.js';

const LEVELS = 127;
const ZERO_POINT = 128;

function quantisedColumns({ data, dims: [rows, columns] }: Constant): {
  integers: Int8Array;
  scales: Float32Array;
} {
  const values = data as Float32Array;
  const scales = new Float32Array(columns).fill(1e-12);
  const integers = new Int8Array(values.length);
  for (let row = 0, cell = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++)
      scales[column] = Math.max(scales[column], Math.abs(values[cell++]) / LEVELS);
  }
  for (let row = 0, cell = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++, cell++)
      integers[cell] = Math.round(values[cell] / scales[column]);
  }
  return { integers, scales };
}

/** Appends the product of the rows `x` and a constant matrix, and returns its name. */
export function integerProduct(graph: Graph, x: string, matrix: Constant): string {
  const { integers, scales } = quantisedColumns(matrix);
  const largest = graph.add('ReduceMax', [graph.add('Abs', [x])], { axes: [-1], keepdims: 1 });
  const rowScale = graph.add('Max', [largest, graph.scalar(1e-12)]);
  const zeroPoint = graph.constant(Uint8Array.of(ZERO_POINT), [], 'row_zero_point');
  const rows = graph.add('QuantizeLinear', [
    graph.add('Div', [x, rowScale]),
    graph.scalar(1 / LEVELS),
    zeroPoint,
  ]);
  const sums = graph.add('MatMulInteger', [rows, graph.constant(integers, matrix.dims), zeroPoint]);
  const columnScales = graph.constant(
    scales.map((scale) => scale / LEVELS),
    [scales.length],
  );
  const scaled = graph.add('Mul', [graph.add('Cast', [sums], { to: ONNX_TYPES.float32 }), columnScales]);
  return graph.add('Mul', [scaled, rowScale]);
}
