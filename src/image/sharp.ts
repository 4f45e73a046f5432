import type { Channels, Sharp } from 'sharp';
import { lazy } from './lazy.js';
import type { Raster } from './raster.js';

const RASTER_LOADERS = ['Jpeg', 'Png', 'Webp', 'Nsgif', 'Tiff', 'Heif'].map(
  (name) => `VipsForeignLoad${name}`,
);

/** Loads sharp and sets it up. These settings hold for the whole process. */
export const loadSharp = lazy(async () => {
  const { default: sharp } = await import('sharp');
  sharp.cache(false);
  // Images are decoded side by side, and threads within one image fragment glibc's heap.
  sharp.concurrency(1);
  sharp.block({ operation: ['VipsForeignLoad'] });
  sharp.unblock({ operation: RASTER_LOADERS });
  return sharp;
});

export async function openRaster({ data, width, height, channels }: Raster): Promise<Sharp> {
  const sharp = await loadSharp();
  return sharp(data, { raw: { width, height, channels: channels as Channels }, limitInputPixels: false });
}
