import type { Raster } from './raster.js';
import { openRaster } from './sharp.js';
import { inSlot } from './slots.js';

/** A lossless PNG with the image's own channels. */
export async function encodePng(image: Raster): Promise<Uint8Array> {
  const pipeline = await openRaster(image);
  return inSlot(() =>
    pipeline
      .toColourspace(image.channels <= 2 ? 'b-w' : 'srgb')
      .png()
      .toBuffer(),
  );
}
