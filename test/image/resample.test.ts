import { describe, expect, test } from 'vitest';
import { decodeImage } from '../../src/image/decode.js';
import { input, paint } from './pictures.js';

// From Pillow 13 with BICUBIC: ImageOps.fit for crop, and Image.resize for stretch. Pillow would take the
// second case's vertical pass first, which rounds differently, so that one is two calls, horizontal first.
const PILLOW = [
  [
    { width: 13, height: 9, channels: 3 },
    { width: 4, height: 4, fit: 'crop' },
    '8e8f6582697391686847808e658f75839b65a66d957d7a46577a9d7d8481b0848c919c646953a0a78c819383926d7c96',
  ],
  [
    { width: 7, height: 12, channels: 1 },
    { width: 5, height: 3, fit: 'crop' },
    'c7772cbcbe9cb67753bc89585d3e63',
  ],
  [
    { width: 3, height: 2, channels: 3 },
    { width: 5, height: 4, fit: 'stretch' },
    '00035434704da1fc4fb27790b20fba10476c3b7e5490c53eb88494c750cd3ccf9e4a9c6070591ac19c9bf0d0f253ffb651aa675f2209c7a99fffffff',
  ],
  [{ width: 40, height: 5, channels: 1 }, { width: 3, height: 3, fit: 'stretch' }, '7d758b84736b7a8f79'],
  [
    { width: 5, height: 4, channels: 1 },
    { width: 4, height: 4, fit: 'crop' },
    '0f3e79ca85717288d182491cf4ff7e0e',
  ],
] as const;

describe('geometry', () => {
  test.each(PILLOW)('%j to %j equals Pillow byte for byte', async (source, target, expected) => {
    const { width, height, channels } = source;
    const data = Uint8Array.from({ length: width * height * channels }, (_, i) => i * i * 7 + i * 31);
    const pixels = await decodeImage({ ...source, data }, { ...target, channels });
    expect(Buffer.from(pixels).toString('hex')).toBe(expected);
  });

  test('crop keeps the centre', async () => {
    const image = paint(6, 2, (x, y) => [10 * x + y]);
    expect([...(await decodeImage(image, input(2, 2, { channels: 1 })))]).toEqual([20, 30, 21, 31]);
  });

  test('pad centres the whole picture on white', async () => {
    const image = paint(8, 4, () => [7]);
    const pixels = await decodeImage(image, input(4, 4, { channels: 1, fit: 'pad' }));
    expect([...pixels]).toEqual([255, 7, 7, 255].flatMap((value) => Array(4).fill(value)));
  });

  test.each(['crop', 'pad', 'stretch'] as const)('a strip one pixel high works with %s', async (fit) => {
    const strip = { data: new Uint8Array(100_000).fill(90), width: 100_000, height: 1, channels: 1 } as const;
    const pixels = await decodeImage(strip, input(3, 3, { channels: 1, fit }));
    expect([...pixels.subarray(3, 6)]).toEqual([90, 90, 90]);
  });

  test('pixels that already fit are returned uncopied', async () => {
    const image = paint(4, 4, () => [1, 2, 3]);
    expect(await decodeImage(image, input(4))).toBe(image.data);
  });

  test('a grey model takes the luma, and a colour model repeats grey', async () => {
    const primaries = paint(3, 1, (x) => [0, 1, 2].map((channel) => (channel === x ? 255 : 0)));
    expect([...(await decodeImage(primaries, input(3, 1, { channels: 1 })))]).toEqual([76, 150, 29]);
    const grey = paint(1, 1, () => [9]);
    expect([...(await decodeImage(grey, input(1)))]).toEqual([9, 9, 9]);
  });
});
