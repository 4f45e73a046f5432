import { expect } from 'vitest';
import { sizeOf } from '../../src/graph/graph.js';
import { tf } from '../../src/graph/tf.js';
import { toOnnx } from '../../src/graph/to-onnx.js';
import { trace } from '../../src/graph/tracer.js';
import { encodeOnnx } from '../../src/model/onnx-proto.js';
import { randomNormal } from '../../src/random.js';
import { openSession } from '../../src/runtime/session.js';

export function normals(shape, random) {
  return { data: Float32Array.from({ length: sizeOf(shape) }, () => randomNormal(random)), dims: shape };
}

export async function runGraph(graph, feeds) {
  const session = await openSession(encodeOnnx(toOnnx(graph)), { device: 'cpu', threads: 1 });
  const results = await session.run(feeds);
  await session.close();
  return results;
}

/** Compares to within a share of the largest expected value. */
export function expectClose(actual, expected, label = '', tolerance = 1e-4) {
  const wanted = [...expected].flat(9);
  expect(actual.length, label).toBe(wanted.length);
  const scale = wanted.reduce((largest, value) => Math.max(largest, Math.abs(value)), 1e-3);
  const worst = wanted.reduce(
    (largest, value, index) => Math.max(largest, Math.abs(value - actual[index])),
    0,
  );
  expect(worst / scale, label).toBeLessThan(tolerance);
}

/** Runs `compute` as a traced graph and on TensorFlow.js's CPU backend, with its gradients, and compares. */
export async function expectSameAsCpu(compute, shapes, random, { block = 1, gradients = true } = {}) {
  const feeds = Object.fromEntries(shapes.map((shape, index) => [`x${index}`, normals(shape, random)]));
  const run = (inputs) => {
    const operands = Object.values(inputs);
    const value = compute(...operands);
    if (!gradients) return { value };
    // Uneven weights, so that a gradient in the wrong place shows.
    const weights = tf.reshape(tf.sin(tf.range(1, value.size + 1)), value.shape);
    const grads = tf.grads(compute)(operands, weights);
    return { value, ...Object.fromEntries(grads.map((grad, index) => [`gradient${index}`, grad])) };
  };
  const inputs = Object.fromEntries(Object.entries(feeds).map(([name, { dims }]) => [name, { shape: dims }]));
  const graph = trace({ inputs, run }, { block });
  const actual = await runGraph(graph, feeds);
  expect(tf.getBackend()).toBe('cpu');
  tf.tidy(() => {
    const tensors = Object.entries(feeds).map(([name, { data, dims }]) => [name, tf.tensor(data, dims)]);
    for (const [name, tensor] of Object.entries(run(Object.fromEntries(tensors)))) {
      const label = `${name} of ${compute} on ${JSON.stringify(shapes)}`;
      expect(graph.outputs.find((port) => port.name === name).dims, label).toEqual(tensor.shape);
      expectClose(actual[name], tensor.dataSync(), label);
    }
  });
  return graph;
}
