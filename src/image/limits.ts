import { ImageError } from './image-error.js';
import type { Size } from './raster.js';

export interface ImageLimits {
  /** The largest image file, in bytes. Default 64 MiB. */
  maxBytes: number;
  /** The most pixels that an image's header may declare. Default 256 million. */
  maxPixels: number;
}

export const DEFAULT_IMAGE_LIMITS: ImageLimits = { maxBytes: 64 * 2 ** 20, maxPixels: 256_000_000 };

export function checkFileSize(bytes: number, { maxBytes }: ImageLimits): void {
  if (bytes === 0) throw new ImageError('empty', 'the image is empty');
  if (bytes > maxBytes) {
    throw new ImageError('too-large', `the image has ${bytes} bytes, over the limit of ${maxBytes}`);
  }
}

export function checkDimensions({ width, height }: Size, { maxPixels }: ImageLimits): void {
  const size = `${width}x${height} pixels`;
  if (!(width >= 1 && height >= 1)) throw new ImageError('corrupt', `the image declares ${size}`);
  if (width * height > maxPixels) {
    throw new ImageError('too-large', `the image has ${size}, over the limit of ${maxPixels}`);
  }
}
