// libheif compiled to WebAssembly. It blocks for a second on a phone photo and frees nothing here, so it
// runs only in a thread that ends afterwards.
import { createRequire } from 'node:module';
import type { FileHeader } from './file-header.js';
import type { Raster } from './raster.js';

interface HeifImage {
  handle: unknown;
  get_width(): number;
  get_height(): number;
}

interface HeifPixels {
  image: { $$: { ptr: number } };
  channels?: { data: Uint8Array; stride: number; width: number; height: number }[];
}

/** The part of libheif-js that is used here. Its own types leave out the JavaScript layer. */
interface Libheif {
  HeifDecoder: new () => { decode(file: Uint8Array): HeifImage[] };
  heif_colorspace: { heif_colorspace_RGB: unknown };
  heif_chroma: { heif_chroma_interleaved_RGBA: unknown };
  heif_js_decode_image2(handle: unknown, colourspace: unknown, chroma: unknown): Promise<HeifPixels>;
  _heif_image_get_decoding_warnings(image: number, first: number, out: number, capacity: number): number;
}

export async function decodeHeic(file: Uint8Array, header: FileHeader): Promise<Raster> {
  const libheif: Libheif = createRequire(import.meta.url)('libheif-js/wasm-bundle');
  const main = new libheif.HeifDecoder().decode(file)[header.primary ?? 0];
  if (main?.get_width() !== header.width || main.get_height() !== header.height) {
    throw new Error('its main image cannot be read');
  }
  const { image, channels } = await libheif.heif_js_decode_image2(
    main.handle,
    libheif.heif_colorspace.heif_colorspace_RGB,
    libheif.heif_chroma.heif_chroma_interleaved_RGBA,
  );
  // A tile that fails to decode is only a warning to libheif, which paints it green.
  if (!channels || libheif._heif_image_get_decoding_warnings(image.$$.ptr, 0, 0, 0) > 0) {
    throw new Error('some of its pixels cannot be decoded');
  }
  const [{ data: rows, stride, width, height }] = channels;
  const data = new Uint8Array(width * height * 4);
  for (let y = 0; y < height; y++) data.set(rows.subarray(y * stride, y * stride + width * 4), y * width * 4);
  return { data, width, height, channels: 4 };
}
