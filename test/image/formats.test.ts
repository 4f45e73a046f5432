import { readFile } from 'node:fs/promises';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { decodeImage } from '../../src/image/decode.js';
import { encodePng } from '../../src/image/encode.js';
import { hasImageExtension } from '../../src/image/extensions.js';
import { describeImage } from '../../src/image/header.js';
import {
  bmp,
  cornersOf,
  difference,
  input,
  open,
  paint,
  QUADRANT_COLOURS,
  quadrants,
  scene,
} from './pictures.js';

const picture = quadrants(96, 64);
const fixture = (name) => readFile(new URL(`fixtures/${name}`, import.meta.url));

async function twoFrames(format) {
  const frames = [await encodePng(picture), await encodePng(scene(96, 64))];
  return sharp(frames, { join: { animated: true } })
    .toFormat(format, { quality: 100 })
    .toBuffer();
}

async function sequenceBranded() {
  const file = await open(picture).avif({ effort: 0, quality: 90 }).toBuffer();
  file.write('avis', 8);
  return file;
}

describe('formats', () => {
  test.each([
    ['JPEG', () => open(picture).jpeg({ quality: 95 }).toBuffer()],
    ['progressive JPEG', () => open(picture).jpeg({ quality: 95, progressive: true }).toBuffer()],
    ['Display P3 JPEG', () => open(picture).withIccProfile('p3').jpeg({ quality: 95 }).toBuffer()],
    ['palette PNG', () => open(picture).png({ palette: true }).toBuffer()],
    ['16-bit PNG', () => open(picture).toColourspace('rgb16').png().toBuffer()],
    ['WebP', () => open(picture).webp({ quality: 95 }).toBuffer()],
    ['TIFF with its directory last', () => open(picture).tiff({ compression: 'none' }).toBuffer()],
    ['AVIF', () => open(picture).avif({ effort: 0, quality: 90 }).toBuffer()],
    ['AVIF branded as a sequence', sequenceBranded],
    ['animated GIF', () => twoFrames('gif')],
    ['animated WebP', () => twoFrames('webp')],
    ['BMP', async () => bmp(picture)],
    ['HEIC', () => fixture('quadrants.heic')],
    ['turned Display P3 HEIC', () => fixture('quadrants-p3-turned.heic')],
  ])('%s gives its sRGB colours', async (_, make) => {
    const file = await make();
    expect(await describeImage(file)).toEqual({ width: 96, height: 64, grey: false });
    expect(difference(cornersOf(await decodeImage(file, input(16)), 16), QUADRANT_COLOURS).max).toBeLessThan(
      4,
    );
  });

  test('a 16-bit PNG with a profile gives its sRGB colours', async () => {
    const tagged = await open(picture).withIccProfile('p3').png().toBuffer();
    const values = await sharp(tagged, { ignoreIcc: true }).toColourspace('rgb16').png().toBuffer();
    const chunkAt = tagged.indexOf('iCCP') - 4;
    const chunk = tagged.subarray(chunkAt, chunkAt + 12 + tagged.readUInt32BE(chunkAt));
    const file = Buffer.concat([values.subarray(0, 33), chunk, values.subarray(33)]);
    expect(await sharp(file).metadata()).toMatchObject({ depth: 'ushort', hasProfile: true });
    expect(difference(cornersOf(await decodeImage(file, input(16)), 16), QUADRANT_COLOURS).max).toBeLessThan(
      4,
    );
  });

  test('CMYK comes back near its colours, which a press cannot all print', async () => {
    const file = await open(picture).withIccProfile('cmyk').toColourspace('cmyk').jpeg().toBuffer();
    expect((await sharp(file).metadata()).space).toBe('cmyk');
    expect(difference(cornersOf(await decodeImage(file, input(16)), 16), QUADRANT_COLOURS).mean).toBeLessThan(
      16,
    );
  });

  test('16-bit grey is rescaled, not clipped', async () => {
    const ramp = paint(256, 1, (x) => [x]);
    const file = await open(ramp).toColourspace('grey16').png().toBuffer();
    expect(file[24]).toBe(16);
    expect(difference(await decodeImage(file, input(256, 1, { channels: 1 })), ramp.data).max).toBeLessThan(
      2,
    );
  });

  test.each([4, 800])('alpha goes over white in an image %i pixels wide', async (width) => {
    const background = { r: 0, g: 100, b: 200, alpha: 0.2 };
    const file = await sharp({ create: { width, height: width, channels: 4, background } })
      .png()
      .toBuffer();
    expect(difference(await decodeImage(file, input(1)), [204, 224, 244]).max).toBeLessThan(2);
  });

  test('grey files are described as grey', async () => {
    const grey = paint(5, 3, (x) => [40 * x]);
    const saved = (format) => open(grey).toColourspace('b-w').toFormat(format).toBuffer();
    for (const image of [grey, bmp(grey), await saved('png'), await saved('jpeg'), await saved('tiff')]) {
      expect(await describeImage(image)).toEqual({ width: 5, height: 3, grey: true });
    }
  });

  test('a view into a larger buffer decodes', async () => {
    for (const file of [await encodePng(picture), await open(picture).jpeg().toBuffer(), bmp(picture)]) {
      const view = new Uint8Array([0, 0, 0, ...file, 0]).subarray(3, -1);
      expect(difference(await decodeImage(view, input(8)), await decodeImage(file, input(8))).max).toBe(0);
    }
  });

  test('image names are known by their extension', () => {
    expect(['a.JPG', 'b/c.heic', 'd.tif', 'e.svg', 'png', 'f.jpg.txt'].filter(hasImageExtension)).toEqual([
      'a.JPG',
      'b/c.heic',
      'd.tif',
    ]);
  });
});

describe.each(['jpeg', 'png', 'webp', 'tiff'] as const)('EXIF orientation in a %s', (format) => {
  test.each([1, 2, 3, 4, 5, 6, 7, 8])('%i gives the upright result', async (orientation) => {
    const file = await open(scene(203, 131)).withMetadata({ orientation }).toFormat(format).toBuffer();
    // withMetadata also adds a profile, which would keep a JPEG off its cheap route.
    if (format === 'jpeg') file.write('XXX', file.indexOf('ICC_PROFILE'));
    const { data, info } = await sharp(file).autoOrient().raw().toBuffer({ resolveWithObject: true });
    const upright = { data, width: orientation < 5 ? 203 : 131, height: info.height, channels: 3 } as const;
    expect(await describeImage(file)).toEqual({ width: upright.width, height: upright.height, grey: false });
    for (const fit of ['crop', 'pad', 'stretch'] as const) {
      const target = input(24, 17, { fit });
      expect(
        difference(await decodeImage(file, target), await decodeImage(upright, target)).mean,
      ).toBeLessThan(1.2);
    }
  });
});
