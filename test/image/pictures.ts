import sharp from 'sharp';
import type { Preprocessing, RawImage } from '../../src/image/preprocessing.js';

export function input(width, height = width, overrides: Partial<Preprocessing> = {}): Preprocessing {
  return { width, height, channels: 3, fit: 'crop', ...overrides };
}

export function paint(width, height, colourAt: (x: number, y: number) => number[]): RawImage {
  const channels = colourAt(0, 0).length as 1 | 3;
  const data = new Uint8Array(width * height * channels);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) data.set(colourAt(x, y), (y * width + x) * channels);
  }
  return { data, width, height, channels };
}

/** Smooth, and unlike any of its mirror images. */
export function scene(width, height) {
  return paint(width, height, (x, y) => [
    (255 * x) / width,
    (255 * y) / height,
    128 + 100 * Math.sin((9 * x) / width + (5 * y) / height),
  ]);
}

export const QUADRANT_COLOURS = [200, 40, 40, 40, 180, 60, 40, 60, 200, 220, 220, 120];

/** At 96x64, the picture in both HEIC fixtures. */
export function quadrants(width, height) {
  return paint(width, height, (x, y) => {
    const quadrant = (x < width / 2 ? 0 : 1) + (y < height / 2 ? 0 : 2);
    return QUADRANT_COLOURS.slice(3 * quadrant, 3 * quadrant + 3);
  });
}

export function cornersOf(pixels: Uint8Array, side: number) {
  return [0, side - 1, side * (side - 1), side * side - 1].flatMap((at) => [
    ...pixels.subarray(3 * at, 3 * at + 3),
  ]);
}

export function open({ data, width, height, channels }) {
  return sharp(data, { raw: { width, height, channels } });
}

export function difference(a: ArrayLike<number>, b: ArrayLike<number>) {
  if (a.length !== b.length) throw new Error(`${a.length} values against ${b.length}`);
  const gaps = Array.from(a, (value, index) => Math.abs(value - b[index]));
  return { mean: gaps.reduce((x, y) => x + y) / gaps.length, max: gaps.reduce((x, y) => Math.max(x, y)) };
}

/** An uncompressed BMP: 24 bits for colour, or a palette of greys. */
export function bmp({ data, width, height, channels }: RawImage, topDown = false) {
  const stride = Math.ceil((width * channels) / 4) * 4;
  const start = channels === 1 ? 54 + 1024 : 54;
  const file = Buffer.alloc(start + stride * height);
  file.write('BM');
  const fields = [file.length, 0, start, 40, width, topDown ? -height : height, 1 + ((8 * channels) << 16)];
  for (const [index, value] of fields.entries()) file.writeInt32LE(value, 2 + 4 * index);
  for (let at = 54; at < start; at += 4) file.fill((at - 54) / 4, at, at + 3);
  for (let y = 0; y < height; y++) {
    const row = start + (topDown ? y : height - 1 - y) * stride;
    for (let at = 0; at < width * channels; at++) {
      file[row + at] = data[y * width * channels + at + channels - 1 - 2 * (at % channels)];
    }
  }
  return file;
}
