import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { calibrate, loadModel } from '../../src/index.js';
import { sampleImages } from '../../src/ood/sample-images.js';
import { fileOf, folderOf, newFolder } from '../data/helpers.js';
import { foreignPicture, picture, pngFiles, preprocessing, range, smallModel } from './small-model.js';

const { folder: model } = await smallModel('pe+distance', { int8: true });
const pictures = range(1000, 139).map(picture);
const imagesOf = async (some, ...others) => folderOf([...(await pngFiles(some)), ...others]);
const images = await imagesOf([...pictures, ...pictures.slice(0, 30)], ['broken.png', 'no picture']);
const newOut = () => join(newFolder(), 'out');
const bytesOf = (name) => readFileSync(join(model, name));

async function outputs(path, precision) {
  const loaded = await loadModel(path, { device: 'cpu', precision, cores: 1 });
  return loaded.predict(Buffer.concat(pictures), pictures.length).finally(loaded.close);
}

test('both files get p-values among the new distinct images, and keep their answers', async () => {
  const [out, messages] = [newOut(), []];
  const result = await calibrate({ images, model, out, log: (message) => messages.push(message) });
  expect(result).toMatchObject({
    int8: true,
    metadata: { screen: { calibrationImages: 139 } },
    problems: [{ name: 'broken.png' }],
  });
  expect(messages.join('\n')).toMatch(/30 copies.*broken\.png/s);
  for (const precision of ['fp32', 'int8']) {
    const [before, after] = [await outputs(model, precision), await outputs(out, precision)];
    expect([after.probabilities, after.ood_score]).toEqual([before.probabilities, before.ood_score]);
    for (const [image, score] of after.ood_score.entries()) {
      const atLeast = after.ood_score.filter((other) => other >= score).length;
      // An image may round to either side of its own stored score.
      expect(Math.abs(140 * after.p_value[image] - (atLeast + 0.5))).toBeLessThan(0.501);
    }
    if (precision === 'fp32')
      expect(result.flaggedBefore).toBe(
        before.p_value.filter((value) => value <= Math.fround(0.05)).length / 139,
      );
  }
});

test('foreign images are refused by name, short of the override', async () => {
  const mixed = await imagesOf([...pictures.slice(0, 40), ...range(0, 20).map(foreignPicture)]);
  const options = { images: mixed, model: join(model, 'model.onnx'), out: newOut() };
  await expect(calibrate(options)).rejects.toThrow(
    /of these 60 images.*most foreign are "0[45]\d\.png".*--allow-flagged/,
  );
  expect(existsSync(options.out)).toBe(false);
  expect((await calibrate({ ...options, allowFlagged: true })).flaggedBefore).toBeGreaterThan(0.3);
});

test('too few distinct images are refused with the number needed', async () => {
  const few = await imagesOf([...pictures.slice(0, 18), ...pictures.slice(0, 18)]);
  await expect(calibrate({ images: few, model, out: newOut() })).rejects.toThrow(/18 distinct.*at least 19/);
});

test('a model is replaced only when asked, and its stale int8 file goes with it', async () => {
  const out = folderOf(
    ['model.onnx', 'model.int8.onnx'].map((name) => [name, bytesOf(name)]).concat([['labels.csv', 'kept']]),
  );
  const options = { images, model: join(out, 'model.onnx'), out };
  await expect(calibrate(options)).rejects.toThrow('--overwrite');
  expect(readFileSync(options.model)).toEqual(bytesOf('model.onnx'));
  await calibrate({ ...options, overwrite: true });
  expect(readdirSync(out).sort()).toEqual(['labels.csv', 'model.onnx']);
});

test('an int8 file alone is refused', async () => {
  const alone = fileOf('model.int8.onnx', bytesOf('model.int8.onnx'));
  await expect(calibrate({ images, model: alone, out: newOut() })).rejects.toThrow('needs the model.onnx');
});

test('a sample is capped, seeded and spread over the source', async () => {
  const [first, second] = [
    await sampleImages(images, preprocessing, 20),
    await sampleImages(images, preprocessing, 20),
  ];
  expect([first.found, first.names.length + first.duplicates + first.problems.length]).toEqual([170, 20]);
  expect(first.names).toEqual(second.names);
  expect(first.names.at(-1) > '100.png').toBe(true);
});

test('the command works on the fewest images, without TensorFlow.js', async () => {
  const listModules = `process.on('exit', () => console.log(Object.keys(require.cache).join()))`;
  const flags = [
    'calibrate',
    await imagesOf(pictures.slice(0, 19)),
    '--model',
    join(model, 'model.onnx'),
    '--out',
    newOut(),
  ];
  const { stdout } = spawnSync(
    process.execPath,
    ['--require', fileOf('list.cjs', listModules), 'dist/cli/main.js', ...flags],
    { encoding: 'utf8' },
  );
  expect(stdout).toMatch(/calibrated on 19 images.*protobufjs/s);
  expect(stdout).not.toContain('@tensorflow');
});

test('images far more familiar than new ones are refused, short of the override', async () => {
  const { p_value } = await outputs(model, 'fp32');
  const easiest = [...pictures.keys()].sort((a, b) => p_value[b] - p_value[a]).slice(0, 25);
  const easy = await imagesOf(easiest.map((index) => pictures[index]));
  const options = { images: easy, model: join(model, 'model.onnx'), out: newOut() };
  await expect(calibrate(options)).rejects.toThrow(/25 images look far more familiar.*--allow-easy/);
  expect(existsSync(options.out)).toBe(false);
  expect((await calibrate({ ...options, allowEasy: true })).flaggedBefore).toBe(0);
});
