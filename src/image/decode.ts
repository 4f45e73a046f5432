import sharp from 'sharp';
import { messageOf } from '../errors.js';
import { describeImage } from './header.js';
import { ImageError } from './image-error.js';
import type { ImageLimits } from './limits.js';
import type { ImageInput, Preprocessing } from './preprocessing.js';

export interface DecodeOptions {
  limits?: ImageLimits;
  reserve?: (decodedBytes: number) => Promise<() => void>;
}

const SHARP_FITS = { crop: 'cover', pad: 'contain', stretch: 'fill' } as const;

export async function decodeImage(
  input: ImageInput,
  { width, height, channels, fit }: Preprocessing,
  options: DecodeOptions = {},
): Promise<Uint8Array> {
  if ('data' in input && input.width === width && input.height === height && input.channels === channels) {
    return input.data;
  }
  const header = await describeImage(input, options.limits);
  const release = await options.reserve?.(header.width * header.height * 4);
  try {
    return await ('data' in input ? sharp(input.data, { raw: input }) : sharp(input).autoOrient())
      .flatten({ background: 'white' })
      .resize(width, height, { fit: SHARP_FITS[fit], kernel: 'cubic' })
      .toColourspace(channels === 1 ? 'b-w' : 'srgb')
      .raw()
      .toBuffer();
  } catch (error) {
    throw new ImageError('corrupt', messageOf(error));
  } finally {
    release?.();
  }
}
