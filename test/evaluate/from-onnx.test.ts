import { expect, test } from 'vitest';
import { FREE_BATCH } from '../../src/graph/emitter.js';
import { fromOnnx } from '../../src/graph/from-onnx.js';
import { tf } from '../../src/graph/tf.js';
import { toOnnx } from '../../src/graph/to-onnx.js';
import { trace } from '../../src/graph/tracer.js';
import { decodeOnnx, encodeOnnx } from '../../src/model/onnx-proto.js';
import { openOnnxEngine } from '../../src/train/engines/onnx.js';
import { waves } from '../train/reference.js';

const SHAPE = [2, 7, 6, 4];
const fixed = (shape, key = 1) => tf.tensor(waves(shape, key), shape);

const NETWORKS = {
  'convolutions and pooling': (x) => {
    const scaled = tf.mul(tf.add(tf.conv2d(x, fixed([3, 3, 4, 16]), 2, 1), fixed([16])), fixed([16], 2));
    const pooled = tf.maxPool(tf.relu(scaled), 3, 2, 1);
    return tf.mean(tf.sub(tf.conv2d(pooled, fixed([1, 1, 16, 16]), 1, 0), tf.div(pooled, 3)), [1, 2]);
  },
  'attention, norms and GELU': (x) => {
    const tokens = tf.pad(
      tf.reshape(x, [-1, 7, 24]),
      [
        [0, 0],
        [1, 0],
        [0, 0],
      ],
      0.5,
    );
    const centred = tf.sub(tokens, tf.mean(tokens, -1, true));
    const normed = tf.div(centred, tf.sqrt(tf.add(tf.mean(tf.pow(centred, 2), -1, true), 0.01)));
    const projected = tf.matMul(tf.reshape(normed, [-1, 24]), fixed([24, 24]), false, true);
    const heads = tf.reshape(tf.mul(projected, 0.1), [-1, 8, 2, 12]);
    const [queries, keys] = [tf.transpose(heads, [0, 2, 1, 3]), tf.transpose(heads, [0, 2, 3, 1])];
    const mixed = tf.matMul(tf.softmax(tf.matMul(queries, keys)), queries);
    return tf.slice(tf.mul(mixed, tf.add(tf.erf(mixed), 1)), [0, 0, 1, 0], [-1, -1, 2, -1]);
  },
  'moves and reductions': (x) => {
    const [first, second] = tf.split(tf.reverse(tf.transpose(x, [0, 3, 1, 2]), [2]), [1, 3], 1);
    const joined = tf.concat([second, tf.tile(first, [1, 2, 1, 1])], 1);
    return tf.add(tf.sum(tf.max(joined, 2, true), [2, 3]), tf.min(joined, [2, 3]));
  },
  'element by element': (x) =>
    tf.add(tf.maximum(tf.neg(tf.sigmoid(x)), tf.log(tf.softplus(x))), tf.rsqrt(tf.exp(tf.abs(x)))),
};

function exported(network) {
  const graph = trace({
    inputs: { x: { shape: SHAPE.with(0, FREE_BATCH) } },
    run: ({ x }) => ({ y: network(x) }),
  });
  return decodeOnnx(encodeOnnx(toOnnx(graph))).graph;
}

const withSlope = (network, x) => ({
  y: network(x),
  slope: tf.grad((input) => tf.sum(tf.square(network(input))))(x),
});

test.each(Object.entries(NETWORKS))(
  '%s come back with their values and their gradient',
  async (_, network) => {
    const imported = fromOnnx(exported(network), 'y');
    const engine = await openOnnxEngine('cpu');
    const session = await engine.compile(
      { inputs: { x: { shape: SHAPE } }, run: ({ x }) => withSlope(imported, x) },
      1,
    );
    const actual = await session.run({ x: { data: waves(SHAPE, 9), dims: SHAPE } }).finally(session.close);
    for (const [name, expected] of Object.entries(withSlope(network, fixed(SHAPE, 9)))) {
      const error = tf.norm(tf.sub(tf.reshape(actual[name], expected.shape), expected));
      expect(tf.div(error, tf.norm(expected)).arraySync()).toBeLessThan(1e-4);
    }
  },
);

test('an unknown operator is named', () => {
  expect(() => fromOnnx(exported(tf.step), 'y')).toThrow('HardSigmoid');
});
