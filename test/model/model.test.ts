import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createBatcher } from '../../src/model/batcher.js';
import { loadModel, type Model } from '../../src/model/model.js';
import {
  colourModel,
  distinctColours,
  expectedOutputs,
  IMAGE_BYTES,
  plainImage,
  plainPng,
  SLOW_BALLAST,
  sha256,
  writeFolder,
} from './colour-model.js';

const slowFolder = writeFolder({ 'model.onnx': colourModel({ ballast: SLOW_BALLAST }) });
const close = (value) => expect.closeTo(value, 5);
const node = (...args) => promisify(execFile)(process.execPath, args);

describe.each([
  ['on the calling thread', 1],
  ['on three threads', 3],
])('a model %s', (_, cores) => {
  let model: Model;
  beforeAll(async () => {
    model = await loadModel(writeFolder(), { device: 'cpu', cores });
  });
  afterAll(() => model.close());

  test('classifies an image file', async () => {
    const { probabilities, ood_score, partial_energy } = expectedOutputs([20, 60, 200]);
    expect(await model.classify(await plainPng([20, 60, 200], 40), { top: 2 })).toEqual({
      model: 'colours',
      version: sha256(colourModel()).slice(0, 8),
      label: 'blå',
      confidence: close(probabilities[2]),
      top: [
        { label: 'blå', probability: close(probabilities[2]) },
        { label: 'green', probability: close(probabilities[1]) },
      ],
      ood: { flag: false, pValue: 0.61, score: close(ood_score[0]), partialEnergy: close(partial_energy[0]) },
    });
  });

  test('gives each concurrent caller its own result, whatever fails beside it', async () => {
    const colours = distinctColours(100);
    const results = await Promise.all(
      colours.map((colour, index) =>
        model.classify(index % 7 ? plainImage(colour) : Buffer.from('no image')).then(
          ({ ood }) => ood.score,
          (error) => error.kind,
        ),
      ),
    );
    expect(results).toEqual(
      colours.map((_, index) => (index % 7 ? close((250 + index) / 255) : 'unsupported')),
    );
  });

  test('predicts any number of images, from shared memory too, while others are classified', async () => {
    const colours = fc.array(fc.array(fc.nat(255), { minLength: 3, maxLength: 3 }), {
      maxLength: 150,
      size: 'max',
    });
    const property = fc.asyncProperty(colours, async (colours) => {
      const pixels = new Uint8Array(new SharedArrayBuffer(colours.length * IMAGE_BYTES));
      for (const [row, colour] of colours.entries()) pixels.set(plainImage(colour).data, row * IMAGE_BYTES);
      const white = () => model.classify(plainImage([255, 255, 255]));
      const [, outputs] = await Promise.all([white(), model.predict(pixels, colours.length), white()]);
      for (const name of Object.keys(expectedOutputs([0, 0, 0]))) {
        const expected = colours.flatMap((colour) => expectedOutputs(colour)[name]);
        expect([...outputs[name]]).toEqual(expected.map((value) => expect.closeTo(value, 4)));
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 15, examples: [[[]]] });
  });

  test('refuses pixels of the wrong length', async () => {
    await expect(model.predict(new Uint8Array(IMAGE_BYTES), 2)).rejects.toThrow(
      'Expected 2 images of 192 bytes',
    );
  });
});

test('the event loop turns while a slow model runs', async () => {
  const model = await loadModel(slowFolder, { device: 'cpu', cores: 1 });
  let done = false;
  const running = model.predict(new Uint8Array(IMAGE_BYTES * 4), 4).finally(() => {
    done = true;
  });
  // On the calling thread each batch would take exactly one turn.
  let turns = 0;
  for (; !done; turns++) await new Promise(setImmediate);
  await running;
  await model.close();
  expect(turns).toBeGreaterThan(8);
});

test.each([
  ['closed', 'await model.close();'],
  ['left open', ''],
  ['in mid-run', `model.predict(new Uint8Array(${IMAGE_BYTES} * 900), 900); setTimeout(process.exit, 30);`],
])('a process ends cleanly with several threads %s', async (_, ending) => {
  const script = `
    const { loadModel } = await import('oodscreen');
    const model = await loadModel(process.argv[1], { device: 'cpu', cores: 3 });
    console.log((await model.predict(new Uint8Array(${IMAGE_BYTES} * 9), 9)).p_value.length);
    ${ending}`;
  expect(await node('--input-type=module', '-e', script, slowFolder)).toEqual({
    stdout: '9\n',
    stderr: '',
  });
});

test('inspect describes, tests and times a model', async () => {
  const inspect = async (...flags) =>
    (await node('dist/cli/main.js', 'inspect', writeFolder(), '--device=cpu', ...flags)).stdout;
  const [text, json] = await Promise.all([inspect(), inspect('--json')]);
  expect(text).toContain('Labels        "red", "green", "blå"');
  expect(text).toContain('2.0% to 10.0% at the default rate; the lowest rate is 1/100');
  expect(text).toContain('Self-test     passed on cpu');
  expect(JSON.parse(json)).toMatchObject({ name: 'colours', precision: 'fp32', device: 'cpu' });
  expect(JSON.parse(json).speed.imagesPerSecond).toBeGreaterThan(0);
});

describe('batching', () => {
  function manualRunner() {
    const runs = [];
    const runner = {
      runs,
      closed: false,
      lanes: 1,
      batchSize: 3,
      run: (parts) =>
        new Promise((resolve, reject) =>
          runs.push({ ids: parts.flatMap((part) => [...part]), resolve, reject }),
        ),
      close: async () => {
        runner.closed = true;
      },
    };
    return runner;
  }

  test('a lone image starts at once, and those that arrive meanwhile share batches', async () => {
    const runner = manualRunner();
    const batcher = createBatcher(runner);
    const rows = [0, 1, 2, 3, 4].map((id) => batcher.submit(Uint8Array.of(id), 1));
    expect(runner.runs.map((run) => run.ids)).toEqual([[0]]);
    for (const [run, row] of [0, 1, 4].entries()) {
      runner.runs[run].resolve(`batch ${run}`);
      await rows[row];
    }
    expect(runner.runs.map((run) => run.ids)).toEqual([[0], [1, 2, 3], [4]]);
    expect(await rows[3]).toEqual({ outputs: 'batch 1', first: 2 });
  });

  test('a failed batch spares the next, and closing waits for both', async () => {
    const runner = manualRunner();
    const batcher = createBatcher(runner);
    const [first, second] = [0, 1].map((id) => batcher.submit(Uint8Array.of(id), 1));
    const closed = batcher.close();
    runner.runs[0].reject(new Error('out of memory'));
    await expect(first).rejects.toThrow('out of memory');
    await expect(batcher.submit(Uint8Array.of(2), 1)).rejects.toThrow('The model is closed');
    expect(runner.closed).toBe(false);
    runner.runs[1].resolve('outputs');
    await closed;
    expect([(await second).outputs, runner.closed]).toEqual(['outputs', true]);
  });
});
