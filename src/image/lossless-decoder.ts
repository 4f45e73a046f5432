// The cheap route for small plain PNGs, and the decoder of every BMP. It runs on the calling thread.
import { createRequire } from 'node:module';
import { lazy } from './lazy.js';
import { area, type Raster, type Size } from './raster.js';

const loadLibrary = lazy((): typeof import('@napi-rs/image') =>
  createRequire(import.meta.url)('@napi-rs/image'),
);

export function decodeLossless(file: Uint8Array, { width, height }: Size): Raster {
  const { Transformer } = loadLibrary();
  const data = new Transformer(file).rawPixelsSync();
  return { data, width, height, channels: data.length / area({ width, height }) };
}
