import { readdirSync, readFileSync, statSync } from 'node:fs';
import request from 'supertest';
import { afterAll, describe, expect, test } from 'vitest';
import { loadSharp } from '../src/image/sharp.js';
import { loadModel, startServer } from '../src/index.js';
import { createRandom, randomNormal } from '../src/random.js';

const NAMES = readdirSync('models').filter((name) => statSync(`models/${name}`).isDirectory());
const random = createRandom(1);
const picture = (side, shade) => ({
  data: new Uint8Array(Uint8ClampedArray.from({ length: side * side * 3 }, (_, index) => shade(index % 3))),
  width: side,
  height: side,
  channels: 3,
});

const LEVELS = [0, 64, 128, 192, 255];
const colours = LEVELS.flatMap((r) =>
  LEVELS.flatMap((g) => LEVELS.map((b) => picture(32, (channel) => [r, g, b][channel]))),
);
const noise = [28, 32, 100, 400].flatMap((side) => [
  picture(side, () => 256 * random()),
  picture(side, () => 255 * Math.round(random())),
  picture(side, () => 128 + 30 * randomNormal(random)),
  picture(side, () => 20 * randomNormal(random)),
]);
// Rendered in a real typeface, which training never draws: from a whole page down to a few letters.
const sharp = await loadSharp();
const text = await Promise.all(
  [240, 160, 100, 60, 36].flatMap((side) =>
    [false, true].map((dark) =>
      sharp('examples/receipt.png')
        .extract({ left: 36, top: side < 240 ? 36 : 0, width: side, height: side })
        .negate(dark)
        .toBuffer(),
    ),
  ),
);

describe.each(NAMES.flatMap((name) => ['fp32', 'auto'].map((precision) => [name, precision])))(
  '%s in %s',
  async (name, precision) => {
    const model = await loadModel(`models/${name}`, { device: 'cpu', precision });
    afterAll(() => model.close());

    test.each(Object.entries({ colours, noise, text }))('flags %s', async (_kind, images) => {
      const results = await Promise.all(images.map((image) => model.classify(image)));
      expect(results.flatMap(({ ood }, index) => (ood.flag ? [] : [index]))).toEqual([]);
    });
  },
);

test.each(NAMES)('%s is under 5 MB', (name) => {
  const files = readdirSync(`models/${name}`).filter((file) => file.endsWith('.onnx'));
  expect(files).toEqual(['model.int8.onnx', 'model.onnx']);
  expect(files.reduce((bytes, file) => bytes + statSync(`models/${name}/${file}`).size, 0)).toBeLessThan(5e6);
});

test('the default server labels the examples', async () => {
  const server = await startServer({ port: 0, workers: 1, logLevel: 'silent' });
  const ask = async (name) =>
    (
      await request(server.url)
        .post('/v1/classify')
        .send(readFileSync(`examples/${name}.png`))
    ).body;
  for (const label of ['Sneaker', 'Dress', 'Bag']) {
    expect(await ask(label.toLowerCase())).toMatchObject({ model: 'fashion', label, ood: { flag: false } });
  }
  expect((await ask('receipt')).ood.flag).toBe(true);
  await server.close(0);
});
