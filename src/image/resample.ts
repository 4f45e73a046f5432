import { type AxisWeights, axisWeights, PRECISION } from './bicubic-weights.js';
import { allocate, area, extract, type Raster, type Rectangle, type Size } from './raster.js';

const MAX_PIXELS = 2 ** 19;
const MAX_SIDE = 4096;
const SHIFT = PRECISION;
const HALF = 1 << (SHIFT - 1);

/** Whether resampling this image could hold the event loop for more than a few milliseconds. */
export function isLarge(image: Size): boolean {
  return area(image) > MAX_PIXELS || Math.max(image.width, image.height) > MAX_SIDE;
}

/** Resizes a box of the image, whose edges may lie between pixels, to `size` with 1 or 3 channels. */
export function resample(image: Raster, box: Rectangle, size: Size, channels: number): Raster {
  const across = axisWeights(image.width, box.left, box.left + box.width, size.width);
  const down = axisWeights(image.height, box.top, box.top + box.height, size.height);
  const region = { left: across.first, top: down.first, width: across.span, height: down.span };
  // Rows that need no conversion are read where they lie.
  const inPlace = image.channels === channels && !across.copies;
  let data = inPlace
    ? image.data.subarray((region.top * image.width + region.left) * channels)
    : extract(image, region, channels).data;
  if (!across.copies) {
    const resizeRows = channels === 1 ? resizeGreyRows : resizeColourRows;
    data = resizeRows(data, inPlace ? image.width : region.width, region.height, across);
  }
  if (!down.copies) data = resizeColumns(data, size.width * channels, down);
  return { data, width: size.width, height: size.height, channels };
}

function toByte(sum: number): number {
  const value = sum >> SHIFT;
  if (value < 0) return 0;
  return value < 256 ? value : 255;
}

/** The loops below move four bytes at a time, which nearly halves their time. */
function wordsOf(bytes: Uint8Array): DataView {
  if (bytes.byteOffset + bytes.length + 3 <= bytes.buffer.byteLength) {
    return new DataView(bytes.buffer, bytes.byteOffset);
  }
  const roomy = allocate(bytes.length);
  roomy.set(bytes);
  return new DataView(roomy.buffer);
}

function resizeGreyRows(source: Uint8Array, stride: number, rows: number, axis: AxisWeights): Uint8Array {
  const { starts, counts, weights } = axis;
  const out = allocate(rows * starts.length);
  for (let y = 0, to = 0; y < rows; y++) {
    for (let x = 0, tap = 0; x < starts.length; x++) {
      let sum = HALF;
      for (let from = y * stride + starts[x], end = tap + counts[x]; tap < end; tap++, from++) {
        sum = (sum + Math.imul(source[from], weights[tap])) | 0;
      }
      out[to++] = toByte(sum);
    }
  }
  return out;
}

function resizeColourRows(source: Uint8Array, stride: number, rows: number, axis: AxisWeights): Uint8Array {
  const { starts, counts, weights } = axis;
  const out = allocate(rows * starts.length * 3);
  const input = wordsOf(source);
  const output = wordsOf(out);
  for (let y = 0, to = 0; y < rows; y++) {
    for (let x = 0, tap = 0; x < starts.length; x++, to += 3) {
      let red = HALF;
      let green = HALF;
      let blue = HALF;
      let from = (y * stride + starts[x]) * 3;
      for (const end = tap + counts[x]; tap < end; tap++, from = (from + 3) | 0) {
        const weight = weights[tap];
        const pixel = input.getInt32(from, true);
        red = (red + Math.imul(pixel & 255, weight)) | 0;
        green = (green + Math.imul((pixel >> 8) & 255, weight)) | 0;
        blue = (blue + Math.imul((pixel >> 16) & 255, weight)) | 0;
      }
      output.setInt32(to, toByte(red) | (toByte(green) << 8) | (toByte(blue) << 16), true);
    }
  }
  return out;
}

function resizeColumns(source: Uint8Array, rowBytes: number, axis: AxisWeights): Uint8Array {
  const { starts, counts, weights } = axis;
  const out = allocate(starts.length * rowBytes);
  const input = wordsOf(source);
  const output = wordsOf(out);
  for (let y = 0, firstTap = 0; y < starts.length; firstTap += counts[y++]) {
    const end = firstTap + counts[y];
    const firstRow = starts[y] * rowBytes;
    // What runs over the end of one row is overwritten by the next.
    for (let x = 0; x < rowBytes; x += 4) {
      let a = HALF;
      let b = HALF;
      let c = HALF;
      let d = HALF;
      for (let tap = firstTap, from = firstRow + x; tap < end; tap++, from = (from + rowBytes) | 0) {
        const weight = weights[tap];
        const word = input.getInt32(from, true);
        a = (a + Math.imul(word & 255, weight)) | 0;
        b = (b + Math.imul((word >> 8) & 255, weight)) | 0;
        c = (c + Math.imul((word >> 16) & 255, weight)) | 0;
        d = (d + Math.imul(word >>> 24, weight)) | 0;
      }
      const bytes = toByte(a) | (toByte(b) << 8) | (toByte(c) << 16) | (toByte(d) << 24);
      output.setInt32(y * rowBytes + x, bytes, true);
    }
  }
  return out;
}
