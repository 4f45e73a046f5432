export interface Size {
  width: number;
  height: number;
}

export interface Rectangle extends Size {
  left: number;
  top: number;
}

/** What a decoder hands over: interleaved 8-bit sRGB, as grey, grey and alpha, RGB or RGBA. */
export interface Raster extends Size {
  data: Uint8Array;
  channels: number;
}

export function area({ width, height }: Size): number {
  return width * height;
}

/** Room for `length` bytes, and for the resampler's last four-byte read or write to run over. */
export function allocate(length: number): Uint8Array {
  return new Uint8Array(new ArrayBuffer(length + 3), 0, length);
}

export function transposed({ width, height }: Size): Size {
  return { width: height, height: width };
}

/** Cuts out a region with one or three channels: alpha goes over white, and colour becomes its luma. */
export function extract(image: Raster, region: Rectangle, channels: number): Raster {
  const { left, top, width, height } = region;
  const { data: source, channels: step } = image;
  if (step === channels && area(region) === area(image)) return image;
  const data = allocate(width * height * channels);
  for (let y = 0; y < height; y++) {
    const start = ((top + y) * image.width + left) * step;
    const row = source.subarray(start, start + width * step);
    if (step === channels) data.set(row, y * width * channels);
    else convertRow(row, step, data, y * width * channels, channels);
  }
  return { data, width, height, channels };
}

function convertRow(row: Uint8Array, step: number, out: Uint8Array, start: number, channels: number): void {
  const next = step >= 3 ? 1 : 0;
  const hasAlpha = step % 2 === 0;
  for (let from = 0, to = start; from < row.length; from += step, to += channels) {
    const alpha = hasAlpha ? row[from + step - 1] : 255;
    const red = overWhite(row[from], alpha);
    const green = overWhite(row[from + next], alpha);
    const blue = overWhite(row[from + 2 * next], alpha);
    if (channels === 1) {
      // ITU-R 601 luma in 16-bit fixed point, which is also a JPEG's Y channel.
      out[to] = (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16;
    } else {
      out[to] = red;
      out[to + 1] = green;
      out[to + 2] = blue;
    }
  }
}

function overWhite(value: number, alpha: number): number {
  return alpha === 255 ? value : ((value * alpha + 255 * (255 - alpha) + 127) / 255) | 0;
}
