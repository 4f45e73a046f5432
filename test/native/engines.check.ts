import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tf } from '../../src/graph/tf.js';
import { METHOD_NAMES } from '../../src/train/choices.js';
import { ENGINES } from '../../src/train/engines/index.js';
import { standardResnet } from '../../src/train/networks/resnet.js';
import { train } from '../../src/train/train.js';
import { expectClose } from '../graph/compare.js';
import { lossCurve, writeToySet } from '../train/toy-data.js';

const network = standardResnet(16, [1, 1]);

test.each([
  ...METHOD_NAMES.map((method) => ({ method })),
  { method: 'plood', recipe: 'paper' },
  { method: 'proden', size: 66 },
])('from one seed, both engines follow the same loss curve: %j', async (settings) => {
  const curveOn = async (name) =>
    lossCurve(await ENGINES[name]('cpu'), network, { ...settings, epochs: 2, learningRate: 0.001 });
  const onnx = await curveOn('onnx');
  const tensors = tf.memory().numTensors;
  const native = await curveOn('tensorflow');
  expect(onnx.losses).toHaveLength(8);
  expectClose(native.losses, onnx.losses, 'losses', 2e-3);
  expectClose(native.state.arrays.statistics, onnx.state.arrays.statistics, 'statistics', 2e-2);
  expect(tf.memory().numTensors).toBe(tensors);
});

test('it trains and exports a model, and says that it found no GPU', async () => {
  const { root, images, labels } = await writeToySet(240);
  const messages = [];
  const options = {
    images,
    labels,
    out: join(root, 'model'),
    method: 'd2cnn',
    backbone: 'resnet20',
    epochs: 6,
    batchSize: 24,
  };
  const { metadata } = await train({
    ...options,
    engine: 'tensorflow',
    log: (message) => messages.push(message),
  });
  expect(metadata.validation.coveringRate).toBeGreaterThan(0.95);
  expect(messages[0]).toMatch(/found no GPU.*Using the CPU/);
  rmSync(root, { recursive: true });
});
