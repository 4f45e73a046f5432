import { readFileSync } from 'node:fs';
import { sizeOf } from '../../src/graph/graph.js';

/** Written by test/reference/training.py. */
export const reference = JSON.parse(
  readFileSync(new URL('../fixtures/training.json', import.meta.url), 'utf8'),
);

export function waves(shape, key) {
  return Float32Array.from({ length: sizeOf(shape) }, (_, index) => Math.sin(index ** 2 * 0.37 + key));
}

export function feedOf(matrix) {
  return { data: Float32Array.from(matrix.flat()), dims: [matrix.length, matrix[0].length] };
}
