import { type Raster, type Size, transposed } from './raster.js';

/** Converts a size between stored and upright. EXIF orientations 5 to 8 swap the sides. */
export function turnSize(size: Size, orientation: number): Size {
  return orientation >= 5 ? transposed(size) : { width: size.width, height: size.height };
}

/** Turns stored pixels upright, given their EXIF orientation (1 to 8). */
export function orient(image: Raster, orientation: number): Raster {
  if (orientation === 1) return image;
  const { channels } = image;
  const { width, height } = turnSize(image, orientation);
  const mirrorX = [2, 3, 6, 7].includes(orientation);
  const mirrorY = [3, 4, 7, 8].includes(orientation);
  const data = new Uint8Array(image.data.length);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const u = mirrorX ? width - 1 - x : x;
      const v = mirrorY ? height - 1 - y : y;
      const from = (orientation >= 5 ? u * image.width + v : v * image.width + u) * channels;
      for (let channel = 0; channel < channels; channel++) data[to++] = image.data[from + channel];
    }
  }
  return { data, width, height, channels };
}
