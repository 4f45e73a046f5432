import sharp from 'sharp';
import type { RawImage } from './preprocessing.js';

export async function encodePng({ data, ...raw }: RawImage): Promise<Uint8Array> {
  return sharp(data, { raw })
    .toColourspace(raw.channels === 1 ? 'b-w' : 'srgb')
    .png()
    .toBuffer();
}
