import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { tf } from '../../src/graph/tf.js';
import { loadModel, train } from '../../src/index.js';
import { decodeOnnx } from '../../src/model/onnx-proto.js';
import { createRandom } from '../../src/random.js';
import { meanOf } from '../../src/rows.js';
import { embedFrozen, trainable } from '../../src/train/backbones/backbone.js';
import { PRETRAINED } from '../../src/train/backbones/index.js';
import { readWeights } from '../../src/train/backbones/weights.js';
import { imageExamples } from '../../src/train/examples.js';
import { openFeatureCache } from '../../src/train/frozen/feature-cache.js';
import { Learner } from '../../src/train/learner.js';
import { METHODS } from '../../src/train/methods/index.js';
import { completeSettings } from '../../src/train/settings.js';
import { foldImages } from '../../src/train/split.js';
import { initialState } from '../../src/train/state.js';
import { newFolder } from '../data/helpers.js';
import { pictures, writeSet } from './pictures.js';
import { tinyDinov2, tinyResnet } from './tiny-weights.js';

// Barely more images than the embedding has dimensions, where a training image looks far more familiar than a new one.
const examples = pictures(80);
const set = await writeSet([...examples, { ...examples[0], name: 'copy.png' }]);
const dinov2 = { ...set, weights: tinyDinov2(), size: 28, epochs: 40 };

async function trainWith(options) {
  const [out, extracted] = [options.out ?? newFolder(), []];
  const onTask = ({ task }) => task === 'Extracting features' && extracted.push(task);
  return { out, ...(await train({ onTask, ...options, out })), extracted: extracted.length };
}

async function answersOf(out, images, precision = 'fp32') {
  const model = await loadModel(out, { device: 'cpu', precision });
  const answers = await Promise.all(images.map((image) => model.classify(image)));
  await model.close();
  return answers;
}

const fresh = pictures(600, { seed: 2 });
const freshImages = fresh.map(({ image }) => image);
const accuracyOf = (answers) => meanOf(answers.map(({ label }, index) => label === fresh[index].label));

describe('a head over a frozen transformer', () => {
  let first: Awaited<ReturnType<typeof trainWith>>;
  beforeAll(async () => {
    first = await trainWith(dinov2);
  });

  test('labels new images, whose p-values are uniform', async () => {
    const answers = await answersOf(first.out, freshImages);
    expect(accuracyOf(answers)).toBeGreaterThan(0.95);
    expect(Math.abs(meanOf(answers.map(({ ood }) => ood.pValue)) - 0.5)).toBeLessThan(0.15);
    const falseAlarms = meanOf(answers.map(({ ood }) => ood.flag));
    expect(falseAlarms).toBeGreaterThan(0);
    expect(falseAlarms).toBeLessThan(first.metadata.validation.falseAlarmRange[1]);
  });

  test('flags blanks and noise', async () => {
    const random = createRandom(5);
    const images = [() => 0, () => 255, () => 256 * random()].map((shade) => ({
      ...freshImages[0],
      data: freshImages[0].data.map(shade),
    }));
    expect((await answersOf(first.out, images)).map(({ ood }) => ood.flag)).toEqual([true, true, true]);
  });

  test('learns from every image, calibrates on each distinct one, and reports on them', () => {
    expect(first.metadata.training.images).toBe(81);
    expect(first.metadata.screen.calibrationImages).toBe(80);
    const rows = parse(readFileSync(join(first.out, 'labels.csv')), { columns: true, bom: true });
    expect(meanOf(examples.map(({ label }, index) => label === rows[index].label))).toBeGreaterThan(0.95);
    expect(readFileSync(join(first.out, 'report.html'), 'utf8')).toContain('same pixels as 0000.png');
  });

  test('another method extracts nothing again', async () => {
    expect(first.extracted).toBeGreaterThan(80);
    const second = await trainWith({ ...dinov2, method: 'papi' });
    expect(second.extracted).toBe(0);
    expect(accuracyOf(await answersOf(second.out, freshImages))).toBeGreaterThan(0.95);
  });

  test('resumes with its settings, to the files of an unbroken run, but not on other weights', async () => {
    const out = newFolder();
    const onTask = ({ task }) => {
      if (task === 'Cross-fitting') throw new Error('stopped');
    };
    await expect(train({ ...dinov2, out, onTask })).rejects.toThrow('stopped');
    await expect(train({ ...set, out, resume: true, weights: tinyDinov2(2) })).rejects.toThrow(
      /have changed/,
    );
    await train({ ...set, out, resume: true, weights: dinov2.weights });
    expect(readdirSync(out)).toEqual(readdirSync(first.out));
    for (const name of readdirSync(out))
      expect(readFileSync(join(out, name)).equals(readFileSync(join(first.out, name))), name).toBe(true);
  });
});

test("a transformer's int8 file has every weight matrix in integers, and its own valid calibration", async () => {
  const { out } = await trainWith({ ...dinov2, ...(await writeSet(pictures(500))), epochs: 8 });
  const nodes = decodeOnnx(readFileSync(join(out, 'model.int8.onnx'))).graph.node;
  expect(nodes.filter(({ domain }) => domain)).toEqual([]);
  // The patch projection, and six in each block.
  expect(nodes.filter(({ opType }) => opType === 'MatMulInteger')).toHaveLength(13);
  const answers = await answersOf(out, freshImages, 'int8');
  expect(accuracyOf(answers)).toBeGreaterThan(0.95);
  expect(Math.abs(meanOf(answers.map(({ ood }) => ood.flag)) - 0.05)).toBeLessThan(0.03);
  // So short a run leaves the heads unequally sure, which must not shift the p-values.
  expect(Math.abs(meanOf(answers.map(({ ood }) => ood.pValue)) - 0.5)).toBeLessThan(0.06);
});

describe('a pretrained ResNet', () => {
  const resnet = { backbone: 'resnet18-imagenet', weights: tinyResnet(), size: 28 };

  test('serves as a frozen backbone', async () => {
    const { out } = await trainWith({ ...set, ...resnet, epochs: 40 });
    expect(accuracyOf(await answersOf(out, freshImages))).toBeGreaterThan(0.8);
  });

  test('starts fine-tuning from the features that it gives frozen', async () => {
    const { backbone } = await PRETRAINED[resnet.backbone]();
    const pretrained = backbone.load(await readWeights(join(resnet.weights, 'model.safetensors'), ''));
    const settings = completeSettings({ ...resnet, channels: 3, finetune: true }, 100, 'cpu');
    const source = imageExamples(() => freshImages[0].data, settings);
    const learner = new Learner(trainable(pretrained), METHODS.plood(settings), source, 3, settings);
    const { weights, statistics } = initialState(learner, new Uint8Array(3)).arrays;
    const pixels = tf.tensor(Float32Array.from(freshImages[0].data), [1, 28, 28, 3]);
    const { embedding } = learner.infer(tf.tensor(weights), tf.tensor(statistics), pixels);
    expect(embedding.arraySync()).toEqual(embedFrozen(pretrained, pixels).arraySync());
  });

  test('is fine-tuned', async () => {
    const { out } = await trainWith({
      ...(await writeSet(pictures(160))),
      ...resnet,
      finetune: true,
      epochs: 20,
      ssfe: false,
      learningRate: 0.003,
    });
    expect(accuracyOf(await answersOf(out, freshImages))).toBeGreaterThan(0.9);
  });
});

test('the cache drops a damaged batch and keeps the rest', async () => {
  const cache = openFeatureCache('case');
  const folder = join(process.env.OODSCREEN_CACHE, 'features', 'case');
  await cache.write([['a', Float32Array.of(1, 2)]]);
  const path = join(folder, readdirSync(folder)[0]);
  writeFileSync(path, readFileSync(path).subarray(0, -1));
  await cache.write([['b', Float32Array.of(3, 4)]]);
  expect(await cache.read(new Set(['a', 'b']))).toEqual(new Map([['b', Float32Array.of(3, 4)]]));
});

test('each image is held out once, and never while a copy of it trains', () => {
  const originals = [...Array(19).keys()];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...originals)), fc.nat(), (copies, seed) => {
      const groups = Int32Array.from([...originals, ...copies]);
      const { folds } = foldImages(groups, seed);
      expect(folds.flatMap(({ heldOut }) => heldOut).sort((a, b) => a - b)).toEqual([...groups.keys()]);
      for (const { training, heldOut } of folds) {
        const held = new Set(heldOut.map((image) => groups[image]));
        expect(training).toEqual([...groups.keys()].filter((image) => !held.has(groups[image])));
      }
    }),
    { seed: 1 },
  );
});
