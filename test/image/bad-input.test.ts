import { readFile } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decodeImage } from '../../src/image/decode.js';
import { encodePng } from '../../src/image/encode.js';
import { describeImage } from '../../src/image/header.js';
import { ImageError } from '../../src/image/image-error.js';
import { DEFAULT_IMAGE_LIMITS } from '../../src/image/limits.js';
import { loadSharp } from '../../src/image/sharp.js';
import { bmp, difference, input, open, scene } from './pictures.js';

// Tall, so that a centre crop needs none of the last rows.
const picture = scene(90, 400);
const jpeg = await open(picture).jpeg().toBuffer();
const png = Buffer.from(await encodePng(picture));
const heic = await readFile(new URL('fixtures/quadrants.heic', import.meta.url));
const FILES = {
  JPEG: jpeg,
  'progressive JPEG': await open(picture).jpeg({ progressive: true }).toBuffer(),
  'profiled JPEG': await open(picture).withIccProfile('p3').jpeg().toBuffer(),
  PNG: png,
  'large PNG': Buffer.from(await encodePng(scene(500, 1100))),
  WebP: await open(picture).webp().toBuffer(),
  GIF: await open(picture).gif({ effort: 1 }).toBuffer(),
  TIFF: await open(picture).tiff({ compression: 'lzw' }).toBuffer(),
  AVIF: await open(picture).avif({ effort: 0 }).toBuffer(),
  BMP: bmp(picture),
};
const END_OF_IMAGE = Buffer.from([0xff, 0xd9]);
const SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"/>';

async function expectRefusal(image, kind, message, options = {}) {
  const error = await decodeImage(image, input(16), options).catch((reason) => reason);
  expect(error).toBeInstanceOf(ImageError);
  expect(error).toMatchObject({ kind, message: expect.stringMatching(message) });
}

function withStrayBytes(file: Buffer, at: number) {
  return Buffer.concat([file.subarray(0, at), Buffer.alloc(40, 7), file.subarray(at)]);
}

describe('what is not an image', () => {
  test.each([
    ['', 'empty', /empty/],
    ['%PDF-1.7\n1 0 obj', 'unsupported', /PDF/],
    [SVG, 'unsupported', /SVG/],
    [`<?xml version="1.0"?>\n${SVG}`, 'unsupported', /SVG/],
    [`<!DOCTYPE html><body>${SVG}`, 'unsupported', /HTML/],
    [gzipSync(SVG), 'unsupported', /\.gz file/],
    ['hello', 'unsupported', /not an image/],
  ])('case %# is refused by name', (body, kind, message) => expectRefusal(Buffer.from(body), kind, message));

  test("sharp's own SVG loader is off", async () => {
    const sharp = await loadSharp();
    await expect(sharp(Buffer.from(SVG)).metadata()).rejects.toThrow(/unsupported image format/);
  });

  test('raw pixels of the wrong length', () =>
    expectRefusal({ ...picture, height: 3 }, 'corrupt', /do not make a 90x3x3 image/));
});

describe('damage', () => {
  test.each(Object.entries({ ...FILES, HEIC: heic }))('a truncated %s is an error', async (_, file) => {
    for (const share of [0.1, 0.5, 0.8, 0.96]) {
      await expectRefusal(
        file.subarray(0, Math.floor(file.length * share)),
        'corrupt',
        /truncated|cut short/,
      );
    }
  });

  test('a HEIC whose pixel data is wiped is an error', () =>
    expectRefusal(Buffer.from(heic).fill(0, heic.indexOf('mdat') + 4), 'corrupt', /HEIC is damaged/));

  describe.each(['JPEG', 'profiled JPEG'] as const)('a %s', (name) => {
    const file = FILES[name];
    const cut = file.subarray(0, -300);
    const tables = file.indexOf(Buffer.from([0xff, 0xdb]));

    test('with stray bytes before a marker decodes as the clean file does', async () => {
      const clean = await decodeImage(file, input(16));
      for (const at of [tables, file.length - 2]) {
        expect(difference(await decodeImage(withStrayBytes(file, at), input(16)), clean).max).toBe(0);
      }
    });

    test('that was cut and given an end marker is an error', () =>
      expectRefusal(Buffer.concat([cut, END_OF_IMAGE]), 'corrupt', /JPEG is truncated/));

    test('that has stray bytes and was cut is an error', () =>
      expectRefusal(withStrayBytes(cut, tables), 'corrupt', /JPEG is truncated/));

    test('gets its own verdict among others decoding at once', async () => {
      const kinds = [withStrayBytes(file, tables), Buffer.concat([cut, END_OF_IMAGE]), file];
      const files = Array.from({ length: 30 }, (_, index) => kinds[index % 3]);
      const results = await Promise.allSettled(files.map((each) => decodeImage(each, input(16))));
      expect(results.map(({ status }) => status === 'rejected')).toEqual(
        files.map((each) => each === kinds[1]),
      );
    });
  });

  test('a changed header byte gives a whole input or an ImageError', async () => {
    const limits = { ...DEFAULT_IMAGE_LIMITS, maxPixels: 100_000 };
    const check = async (name, at, value, length) => {
      const file = Buffer.from(FILES[name].subarray(0, length)).fill(value, at, at + 1);
      await decodeImage(file, input(16), { limits }).then(
        (pixels) => expect(pixels).toHaveLength(16 * 16 * 3),
        (error) => expect(error).toBeInstanceOf(ImageError),
      );
    };
    const names = fc.constantFrom('JPEG', 'PNG', 'BMP', 'GIF', 'WebP', 'AVIF');
    const lengths = fc.option(fc.integer({ min: 171, max: 300 }), { nil: undefined });
    const property = fc.asyncProperty(names, fc.nat(170), fc.nat(255), lengths, check);
    await fc.assert(property, { seed: 3, numRuns: 400 });
  });
});

describe('limits', () => {
  test.each(Object.entries({ ...FILES, HEIC: heic }))('a %s is held to both', async (_, file) => {
    const { width, height } = await describeImage(file);
    const exact = { maxBytes: file.length, maxPixels: width * height };
    await expect(describeImage(file, exact)).resolves.toMatchObject({ width, height });
    await expectRefusal(file, 'too-large', /bytes/, { limits: { ...exact, maxBytes: file.length - 1 } });
    await expectRefusal(file, 'too-large', /pixels/, { limits: { ...exact, maxPixels: width * height - 1 } });
  });

  test('the declared size is reserved, and released on success and on failure', async () => {
    const events: unknown[] = [];
    const reserve = async (bytes) => {
      events.push(bytes);
      return () => void events.push('released');
    };
    await decodeImage(png, input(16), { reserve });
    await expectRefusal(jpeg.subarray(0, -300), 'corrupt', /truncated/, { reserve });
    expect(events).toEqual([90 * 400 * 3, 'released', 90 * 400 * 3, 'released']);
  });

  test("a budget's refusal comes through unchanged", async () => {
    const refusal = new Error('no room');
    await expect(decodeImage(png, input(16), { reserve: () => Promise.reject(refusal) })).rejects.toBe(
      refusal,
    );
  });

  test('a loop of small decodes lets the event loop turn', async () => {
    let turned = false;
    setImmediate(() => {
      turned = true;
    });
    for (let count = 0; count < 20; count++) await decodeImage(png, input(16));
    expect(turned).toBe(true);
  });
});
