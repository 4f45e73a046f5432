import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { parse } from 'csv-parse/sync';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { loadModel, train } from '../../src/index.js';
import { decodeOnnx } from '../../src/model/onnx-proto.js';
import { createRandom } from '../../src/random.js';
import { meanOf } from '../../src/rows.js';
import { loadOrt } from '../../src/runtime/ort.js';
import { TOY_CLASSES, toyExamples, writeToySet } from './toy-data.js';

const { root, images, labels, examples } = await writeToySet(1000);
const quick = { images, labels, backbone: 'resnet20', epochs: 5, batchSize: 40, device: 'cpu' };
const quickFlags = [
  images,
  '--labels',
  labels,
  '--backbone',
  'resnet20',
  '--epochs',
  '5',
  '--batch-size',
  '40',
];
const command = (...flags) => ['dist/cli/main.js', 'train', ...flags];
const folder = (name) => join(root, name);

afterAll(() => rmSync(root, { recursive: true }));

describe.each(['d2cnn', 'plood'])('a %s model', (method) => {
  const result = {};
  beforeAll(async () => {
    Object.assign(result, await train({ ...quick, method, out: folder(method) }));
  });

  test.each(['fp32', 'int8'])('labels new images, and flags foreign ones, in %s', async (precision) => {
    const model = await loadModel(folder(method), { device: 'cpu', precision });
    const fresh = toyExamples(600, 12, 2);
    const answers = await Promise.all(fresh.map(({ image }) => model.classify(image)));
    expect(
      meanOf(answers.map(({ label }, index) => label === TOY_CLASSES[fresh[index].label])),
    ).toBeGreaterThan(0.98);
    const falseAlarms = meanOf(answers.map(({ ood }) => ood.flag));
    expect(falseAlarms).toBeGreaterThan(0);
    expect(falseAlarms).toBeLessThan(0.16);
    const random = createRandom(5);
    for (const shade of [() => 0, () => 128, () => 255, () => 256 * random()]) {
      const { ood } = await model.classify({
        ...fresh[0].image,
        data: Uint8Array.from({ length: 144 }, shade),
      });
      expect(ood.flag, String(shade)).toBe(true);
    }
    await model.close();
  });

  test('recovers the true labels from the candidates', () => {
    const rows = parse(readFileSync(join(folder(method), 'labels.csv')), { columns: true, bom: true });
    expect(rows.map(({ image }) => image)).toEqual(examples.map(({ name }) => name));
    expect(
      meanOf(rows.map(({ label }, index) => label === TOY_CLASSES[examples[index].label])),
    ).toBeGreaterThan(0.98);
    expectNear(result.metadata.labelConfidence.mean, 0.25);
    expectNear(result.metadata.labelConfidence.deviation, Math.sqrt(0.25 * 0.75));
    expect(result.history).toHaveLength(5);
  });
});

function expectNear(values, target) {
  for (const value of values) expect(Math.abs(value - target)).toBeLessThan(0.05);
}

test('exported files use standard operators, and every int8 convolution fuses', async () => {
  const operatorsOf = (path) => decodeOnnx(readFileSync(path)).graph.node;
  for (const name of ['model.onnx', 'model.int8.onnx']) {
    expect(operatorsOf(join(folder('plood'), name)).filter(({ domain }) => domain)).toEqual([]);
  }
  const options = { optimizedModelFilePath: folder('optimised.onnx'), graphOptimizationLevel: 'extended' };
  await (
    await loadOrt().InferenceSession.create(join(folder('plood'), 'model.int8.onnx'), options)
  ).release();
  const fused = operatorsOf(folder('optimised.onnx')).map(({ opType }) => opType);
  expect(fused.filter((op) => op.includes('Conv'))).toEqual(Array(21).fill('QLinearConv'));
  expect(fused.filter((op) => op === 'QLinearAdd')).toHaveLength(9);
});

describe('a run killed part-way', () => {
  const out = folder('killed');
  beforeAll(async () => {
    const flags = [...quickFlags, '--out', out, '--device', 'cpu', '--checkpoint-seconds', '0'];
    const child = spawn(process.execPath, command(...flags), { stdio: ['ignore', 'ignore', 'pipe'] });
    for await (const text of child.stderr) if (String(text).includes('epoch 1/5')) break;
    await setTimeout(50);
    child.kill('SIGKILL');
    await once(child, 'exit');
  });

  test('is not replaced, or resumed with other settings or data', async () => {
    expect(existsSync(join(out, 'model.onnx'))).toBe(false);
    await expect(train({ ...quick, out })).rejects.toThrow(/unfinished run.*--resume/);
    await expect(train({ ...quick, out, resume: true, epochs: 9 })).rejects.toThrow(/epochs 5, not 9/);
    writeFileSync(
      folder('changed.csv'),
      readFileSync(labels, 'utf8').replace(/0001.png,.*/, '0001.png,post'),
    );
    await expect(train({ ...quick, out, resume: true, labels: folder('changed.csv') })).rejects.toThrow(
      /have changed/,
    );
  });

  test('is refused by name when its checkpoint is cut short', async () => {
    cpSync(out, folder('cut'), { recursive: true });
    const path = join(folder('cut'), 'checkpoint.safetensors');
    writeFileSync(path, readFileSync(path).subarray(0, 100_000));
    await expect(train({ ...quick, out: folder('cut'), resume: true })).rejects.toThrow(`${path} is damaged`);
  });

  test('resumes to the very files of an unbroken run', () => {
    const flags = [images, '--labels', labels, '--out', out, '--resume', '--device', 'cpu'];
    const { status, stderr, stdout } = spawnSync(process.execPath, command(...flags), { encoding: 'utf8' });
    expect(status, stderr).toBe(0);
    expect(stderr).toMatch(/resuming at step [1-9][\s\S]*left/);
    expect(stdout).toMatch(/covering rate/);
    expect(readdirSync(out)).toEqual(readdirSync(folder('plood')));
    for (const name of ['model.onnx', 'model.int8.onnx', 'labels.csv']) {
      expect(readFileSync(join(out, name)).equals(readFileSync(join(folder('plood'), name))), name).toBe(
        true,
      );
    }
  });
});

test('a loss that is not a number stops the run, and nothing is exported', () => {
  const flags = [...quickFlags, '--out', folder('nan'), '--learning-rate', '1e30'];
  const { status, stderr } = spawnSync(process.execPath, command(...flags), { encoding: 'utf8' });
  expect(status).toBe(1);
  expect(stderr).toMatch(/oodscreen: The loss became (NaN|-?Infinity) at step \d+/);
  expect(readdirSync(folder('nan'))).toEqual([]);
});

test('a model is replaced only when asked, and the label file never is', async () => {
  const path = join(folder('d2cnn'), 'model.onnx');
  const before = readFileSync(path);
  await expect(train({ ...quick, out: folder('d2cnn') })).rejects.toThrow(/model.onnx already exists/);
  await expect(train({ ...quick, out: folder('d2cnn'), resume: true })).rejects.toThrow(/already exists/);
  expect(readFileSync(path).equals(before)).toBe(true);
  await train({ ...quick, out: folder('d2cnn'), overwrite: true, epochs: 1, method: 'cavl' });
  expect(readFileSync(path).equals(before)).toBe(false);
  await expect(train({ ...quick, out: root, overwrite: true })).rejects.toThrow(/over the label file/);
});

test.each([
  ['too few images', (rows) => rows.slice(0, 50), /50 distinct labelled images.*needs 96/],
  ['one class', (rows) => rows.map((row) => row.replace(/,.*/, ',dot')), /two classes/],
  [
    'labels that say nothing',
    (rows) => rows.map((row) => row.replace(/,.*/, ',dot|post')),
    /nothing to learn/,
  ],
])('%s are refused before training', async (name, change, message) => {
  const [header, ...rows] = readFileSync(labels, 'utf8').split('\n');
  mkdirSync(folder(name));
  writeFileSync(join(folder(name), 'in.csv'), [header, ...change(rows)].join('\n'));
  await expect(train({ ...quick, labels: join(folder(name), 'in.csv'), out: folder(name) })).rejects.toThrow(
    message,
  );
});

test('a missing engine and a batch that cannot be split are named', async () => {
  const options = { ...quick, out: folder('none') };
  await expect(train({ ...options, engine: 'tensorflow' })).rejects.toThrow(
    /npm install @tensorflow\/tfjs-node-gpu/,
  );
  await expect(train({ ...options, batchSize: 41, shards: 2 })).rejects.toThrow(/does not split/);
});
