import sharp from 'sharp';
import { messageOf } from '../errors.js';
import { ImageError } from './image-error.js';
import { DEFAULT_IMAGE_LIMITS, type ImageLimits } from './limits.js';
import type { ImageInput } from './preprocessing.js';

export interface ImageDescription {
  width: number;
  height: number;
  grey: boolean;
}

export async function describeImage(
  input: ImageInput,
  limits: ImageLimits = DEFAULT_IMAGE_LIMITS,
): Promise<ImageDescription> {
  if ('data' in input) return { width: input.width, height: input.height, grey: input.channels === 1 };
  if (input.length === 0) throw new ImageError('empty', 'the image is empty');
  if (input.length > limits.maxBytes) throw new ImageError('too-large', 'the image file is too large');
  const header = await sharp(input, { limitInputPixels: false })
    .metadata()
    .catch((error: unknown) => {
      throw new ImageError('unsupported', messageOf(error));
    });
  if (header.width * header.height > limits.maxPixels) throw new ImageError('too-large', 'too many pixels');
  return { ...header.autoOrient, grey: header.channels <= 2 };
}
