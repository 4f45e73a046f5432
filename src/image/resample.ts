import { type AxisWeights, axisWeights, PRECISION } from './bicubic-weights.js';
import { extract, type Raster, type Rectangle, type Size } from './raster.js';

/** The most source pixels to give `resample` at once: a few milliseconds' work. */
export const RESAMPLE_PIXELS = 2 ** 19;

const SHIFT = PRECISION;
const HALF = 1 << (SHIFT - 1);

/** Resizes a box of the image, whose edges may lie between pixels, to `size` with 1 or 3 channels. */
export function resample(image: Raster, box: Rectangle, size: Size, channels: number): Raster {
  const across = axisWeights(image.width, box.left, box.left + box.width, size.width);
  const down = axisWeights(image.height, box.top, box.top + box.height, size.height);
  const region = { left: across.first, top: down.first, width: across.span, height: down.span };
  let { data } = extract(image, region, channels);
  if (!across.copies) data = (channels === 1 ? resizeGreyRows : resizeColourRows)(data, down.span, across);
  if (!down.copies) data = resizeColumns(data, size.width * channels, down);
  return { data, width: size.width, height: size.height, channels };
}

function toByte(sum: number): number {
  const value = sum >> SHIFT;
  return value < 0 ? 0 : value > 255 ? 255 : value;
}

function resizeGreyRows(source: Uint8Array, rows: number, axis: AxisWeights): Uint8Array {
  const { span, starts, counts, weights } = axis;
  const out = new Uint8Array(rows * starts.length);
  for (let y = 0, to = 0; y < rows; y++) {
    for (let x = 0, tap = 0; x < starts.length; x++) {
      let sum = HALF;
      for (let from = y * span + starts[x], end = tap + counts[x]; tap < end; tap++, from++) {
        sum = (sum + Math.imul(source[from], weights[tap])) | 0;
      }
      out[to++] = toByte(sum);
    }
  }
  return out;
}

function resizeColourRows(source: Uint8Array, rows: number, axis: AxisWeights): Uint8Array {
  const { span, starts, counts, weights } = axis;
  const out = new Uint8Array(rows * starts.length * 3);
  for (let y = 0, to = 0; y < rows; y++) {
    for (let x = 0, tap = 0; x < starts.length; x++) {
      let red = HALF;
      let green = HALF;
      let blue = HALF;
      for (let from = (y * span + starts[x]) * 3, end = tap + counts[x]; tap < end; tap++, from += 3) {
        const weight = weights[tap];
        red = (red + Math.imul(source[from], weight)) | 0;
        green = (green + Math.imul(source[from + 1], weight)) | 0;
        blue = (blue + Math.imul(source[from + 2], weight)) | 0;
      }
      out[to++] = toByte(red);
      out[to++] = toByte(green);
      out[to++] = toByte(blue);
    }
  }
  return out;
}

function resizeColumns(source: Uint8Array, rowBytes: number, axis: AxisWeights): Uint8Array {
  const { starts, counts, weights } = axis;
  const out = new Uint8Array(starts.length * rowBytes);
  for (let y = 0, firstTap = 0, to = 0; y < starts.length; firstTap += counts[y++]) {
    const end = firstTap + counts[y];
    for (let x = 0; x < rowBytes; x++) {
      let sum = HALF;
      for (let tap = firstTap, from = starts[y] * rowBytes + x; tap < end; tap++, from += rowBytes) {
        sum = (sum + Math.imul(source[from], weights[tap])) | 0;
      }
      out[to++] = toByte(sum);
    }
  }
  return out;
}
