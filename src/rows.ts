// Matrices stored row by row in typed arrays.

type Values = Float32Array | Uint8Array;

export function rowOf<T extends Values>(matrix: T, width: number, index: number): T {
  return matrix.subarray(index * width, (index + 1) * width) as T;
}

export function gatherRows(matrix: Values, width: number, indices: readonly number[]): Float32Array {
  const rows = new Float32Array(indices.length * width);
  for (const [row, index] of indices.entries()) rows.set(rowOf(matrix, width, index), row * width);
  return rows;
}

export function scatterRows(
  matrix: Float32Array,
  width: number,
  indices: readonly number[],
  rows: Float32Array,
): void {
  for (const [row, index] of indices.entries()) matrix.set(rowOf(rows, width, row), index * width);
}

export function indexOfLargest(values: ArrayLike<number>): number {
  let largest = 0;
  for (let index = 1; index < values.length; index++) if (values[index] > values[largest]) largest = index;
  return largest;
}

/** The column of each row's largest value. */
export function largestInRows(matrix: Float32Array, width: number): number[] {
  return Array.from({ length: matrix.length / width }, (_, row) => indexOfLargest(rowOf(matrix, width, row)));
}

export function meanOf(values: ArrayLike<number>): number {
  let sum = 0;
  for (let index = 0; index < values.length; index++) sum += values[index];
  return sum / values.length;
}

export function meanAndDeviation(values: ArrayLike<number>): { mean: number; deviation: number } {
  const mean = meanOf(values);
  return { mean, deviation: Math.sqrt(meanOf(Array.from(values, (value) => (value - mean) ** 2))) };
}
