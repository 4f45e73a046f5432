import { describe, expect, test, vi } from 'vitest';
import { channelBlock } from '../../src/graph/channel-block.js';
import { FREE_BATCH } from '../../src/graph/emitter.js';
import { detached, tf } from '../../src/graph/tf.js';
import { KERNELS, trace } from '../../src/graph/tracer.js';
import { createRandom, randomInteger, shuffled } from '../../src/random.js';
import { expectClose, expectSameAsCpu, normals, runGraph } from './compare.js';

const random = createRandom(1);
const between = (low, high) => low + randomInteger(random, high - low + 1);
const pick = (items) => items[randomInteger(random, items.length)];
const anyShape = (rank = between(1, 4)) => Array.from({ length: rank }, () => between(1, 5));
const someAxes = (shape) => shuffled(shape.keys(), random).slice(0, between(1, shape.length));
const positive = (x) => tf.add(tf.abs(x), 0.5);
const noGradient = { gradients: false };

const unary = (compute, options?) => () => [compute, [anyShape()], options];
const binary = (compute, options?) => () => {
  const shape = anyShape();
  const broadcast = shape.slice(between(0, shape.length)).map((dim) => pick([dim, dim, 1]));
  return [compute, shuffled([shape, broadcast], random), options];
};
const comparison = (compare) =>
  binary((a, b) => tf.cast(compare(tf.step(a), tf.step(b)), 'float32'), noGradient);
const reduction = (reduce) => () => {
  const shape = anyShape();
  const [axes, keep] = [someAxes(shape).sort(), pick([true, false])];
  return [(x) => reduce(x, axes, keep), [shape]];
};
const convolution = () => {
  const size = pick([1, 2, 3, 3, 5]);
  const [inputs, outputs] = [pick([1, 3, 16, 16, 20, 32]), pick([5, 16, 16, 32])];
  const [strides, pad] = [pick([1, 2, 2, 3, [1, 2]]), pick(['same', 'valid', size >> 1])];
  const image = [pick([1, 2, 3, 17]), between(size, 8), between(size, 8), inputs];
  return [(x, filter) => tf.conv2d(x, filter, strides, pad), [image, [size, size, inputs, outputs]]];
};
const pooling = () => {
  const [size, stride, pad] = [between(2, 3), between(1, 2), pick(['same', 'valid', 1])];
  return [
    (x) => tf.maxPool(x, size, stride, pad),
    [[between(1, 3), between(3, 8), between(3, 8), pick([3, 16])]],
  ];
};

// Each entry draws a function that uses the kernel, and shapes for its operands.
const CASES = {
  Add: binary(tf.add),
  Sub: binary(tf.sub),
  Multiply: binary(tf.mul),
  RealDiv: binary((a, b) => tf.div(a, positive(b))),
  Maximum: () => {
    const shape = anyShape();
    return [tf.maximum, [shape, shape]];
  },
  Equal: comparison(tf.equal),
  Greater: comparison(tf.greater),
  GreaterEqual: comparison(tf.greaterEqual),
  Less: comparison(tf.less),
  Cast: comparison(tf.greater),
  Neg: unary(tf.neg),
  Abs: unary(tf.abs),
  Exp: unary(tf.exp),
  Log: unary((x) => tf.log(positive(x))),
  Sqrt: unary((x) => tf.sqrt(positive(x))),
  Rsqrt: unary((x) => tf.rsqrt(positive(x))),
  Erf: unary(tf.erf),
  Relu: unary(tf.relu),
  Sigmoid: unary(tf.sigmoid),
  Softplus: unary((x) => tf.softplus(tf.mul(x, 60))),
  Identity: unary(tf.clone),
  Square: unary(tf.square),
  Pow: unary((x) => tf.pow(positive(x), 1.5)),
  ZerosLike: unary((x) => tf.add(x, tf.zerosLike(x))),
  Step: unary((x) => tf.add(tf.step(tf.relu(x)), tf.step(x, 0.3)), noGradient),
  Sum: reduction(tf.sum),
  Mean: reduction(tf.mean),
  Max: reduction(tf.max),
  Min: reduction(tf.min),
  Softmax: unary((x) => tf.softmax(x)),
  Reshape: unary((x) => tf.reshape(x, [-1, x.shape[0]])),
  BatchMatMul: () => {
    const [rows, inner, columns] = anyShape(3);
    const [batch, flipA, flipB] = [anyShape(between(0, 2)), pick([true, false]), pick([true, false])];
    const shapes = [flipA ? [inner, rows] : [rows, inner], flipB ? [columns, inner] : [inner, columns]];
    return [(a, b) => tf.matMul(a, b, flipA, flipB), shapes.map((shape) => [...batch, ...shape])];
  },
  Transpose: () => {
    const shape = anyShape(between(2, 4));
    const perm = shuffled(shape.keys(), random);
    return [(x) => tf.transpose(x, perm), [shape]];
  },
  Concat: () => {
    const shape = anyShape();
    const axis = between(-1, shape.length - 1);
    return [(a, b) => tf.concat([a, b, a], axis), [shape, shape.with(axis, between(1, 4))]];
  },
  SplitV: () => {
    const [shape, sizes] = [anyShape(), anyShape(2)];
    const axis = between(0, shape.length - 1);
    return [
      (x) => tf.concat(tf.split(x, sizes, axis).reverse(), axis),
      [shape.with(axis, sizes[0] + sizes[1])],
    ];
  },
  Slice: () => {
    const shape = anyShape();
    const begin = shape.map((dim) => between(0, dim - 1));
    const size = shape.map((dim, axis) => pick([-1, between(1, dim - begin[axis])]));
    return [(x) => tf.slice(x, begin, size), [shape]];
  },
  PadV2: () => {
    const shape = anyShape();
    const paddings = shape.map(() => [between(0, 2), between(0, 2)]);
    return [(x) => tf.pad(x, paddings, 0.5), [shape]];
  },
  Reverse: () => {
    const shape = anyShape();
    const axes = someAxes(shape);
    return [(x) => tf.reverse(x, axes), [shape]];
  },
  Tile: () => {
    const [shape, repeats] = [anyShape(2), anyShape(2)];
    return [(x) => tf.tile(x, repeats), [shape]];
  },
  Conv2D: convolution,
  Conv2DBackpropInput: convolution,
  Conv2DBackpropFilter: convolution,
  MaxPool: pooling,
  MaxPoolGrad: pooling,
};

describe.each([...new Set([1, await channelBlock()])])('with channel blocks of %i', (block) => {
  test.each(Object.keys(KERNELS))('%s and its gradient match the CPU backend', async (name) => {
    const kernel = vi.spyOn(KERNELS, name).mockClear();
    for (let round = 0; round < (name.startsWith('Conv') ? 20 : 6); round++) {
      const [compute, shapes, options] = CASES[name]();
      await expectSameAsCpu(compute, shapes, random, { block, ...options });
    }
    expect(kernel).toHaveBeenCalled();
  });

  test.each([
    (y, vector) => tf.relu(tf.add(tf.mul(y, vector), vector)),
    (y, vector) => tf.relu(tf.add(y, tf.add(tf.mul(vector, y), vector))),
    (y, vector) => tf.add(tf.relu(tf.add(y, vector)), vector),
    (y, vector) => tf.add(tf.add(y, y), vector),
    (y, vector) => tf.div(tf.sub(2, y), positive(vector)),
    (y, vector) => tf.add(tf.mean(y, [1, 2]), tf.mul(tf.sum(y, [0, 1, 2]), vector)),
    (y, vector) => tf.mul(tf.sum(y, [1, 2]), tf.add(tf.mean(y, [0, 1, 2]), vector)),
    (y, vector) => tf.mul(tf.max(y, [1, 2], true), tf.add(y, vector)),
  ])('work on the result of a convolution matches: %s', async (follow) => {
    const compute = (x, filter, vector) => follow(tf.conv2d(x, filter, 1, 'same'), vector);
    await expectSameAsCpu(compute, [[2, 4, 5, 16], [3, 3, 16, 32], [32]], random, { block });
    await expectSameAsCpu(compute, [[2, 4, 5, 3], [3, 3, 3, 16], [16]], random, { block, gradients: false });
  });
});

test('a free batch dimension takes any batch', async () => {
  const compute = (x) => tf.softmax(tf.reshape(tf.slice(x, [0, 1, 0], [-1, 2, -1]), [x.shape[0], -1]));
  const graph = trace({ inputs: { x: { shape: [FREE_BATCH, 3, 2] } }, run: ({ x }) => ({ y: compute(x) }) });
  expect(graph.outputs[0].dims).toEqual(['N', 4]);
  for (const batch of [1, 7]) {
    const x = normals([batch, 3, 2], random);
    expectClose((await runGraph(graph, { x })).y, compute(tf.tensor(x.data, x.dims)).dataSync());
  }
});

test('a detached value has no gradient', () => {
  const gradient = tf.grad((x) =>
    tf.mul(
      x,
      detached(() => tf.cast(tf.greater(x, 0), 'float32')),
    ),
  );
  expect(gradient(tf.tensor([3, -2])).arraySync()).toEqual([1, 0]);
});

test('an unsupported kernel is an error that names it', () => {
  const inputs = { x: { shape: [3] } };
  expect(() => trace({ inputs, run: ({ x }) => ({ y: tf.cumsum(x) }) })).toThrow(/kernel Cumsum/);
  expect(() => trace({ inputs, run: ({ x }) => ({ y: tf.tensor(x.dataSync()) }) })).toThrow(/no values/);
  expect(tf.getBackend()).toBe('cpu');
});
