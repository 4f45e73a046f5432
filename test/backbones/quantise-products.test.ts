import { expect, test } from 'vitest';
import { FREE_BATCH } from '../../src/graph/emitter.js';
import { quantiseProducts } from '../../src/graph/quantise.js';
import { tf } from '../../src/graph/tf.js';
import { trace } from '../../src/graph/tracer.js';
import { createRandom } from '../../src/random.js';
import { rowOf } from '../../src/rows.js';
import { expectClose, normals, runGraph } from '../graph/compare.js';

test('each row of an int8 product is close to the true one, however large its neighbours are', async () => {
  const random = createRandom(1);
  const matrix = tf.tensor(normals([40, 24], random).data, [40, 24]);
  const run = ({ x }) => ({ y: tf.matMul(x, matrix) });
  const graph = quantiseProducts(trace({ inputs: { x: { shape: [FREE_BATCH, 40] } }, run }));
  const scales = [1, 1000, 0.01, 0];
  const x = normals([4, 40], random);
  x.data = x.data.map((value, index) => value * scales[Math.floor(index / 40)]);

  const { y } = await runGraph(graph, { x });
  const exact = run({ x: tf.tensor(x.data, x.dims) }).y.arraySync();
  expect(graph.nodes.map(({ op }) => op)).not.toContain('MatMul');
  for (const row of scales.keys()) expectClose(rowOf(y, 24, row), exact[row], `row ${row}`, 0.02);
});
