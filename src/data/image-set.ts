// A source's images, decoded and in name order.
import { decodeImage } from '../image/decode.js';
import { type ImageInput, type Preprocessing, pixelBytes } from '../image/preprocessing.js';
import { openImages } from './images.js';
import { mapImages, noImages } from './map-images.js';
import { createPixelStore, type PixelStore, selectPixels } from './pixel-store.js';
import type { Problem } from './problems.js';
import { compareText, pathParts } from './text.js';

export interface ImageSet {
  /** Each image's path inside the source. */
  names: string[];
  /** The caller closes it. */
  pixels: PixelStore;
  preprocessing: Preprocessing;
  problems: Problem[];
}

export interface ImageSetOptions {
  preprocessing: Preprocessing;
  /** Called after each image with the number read so far. The total is not known in advance. */
  onProgress?: (images: number) => void;
}

export async function loadImageSet(
  path: string,
  { preprocessing, onProgress }: ImageSetOptions,
): Promise<ImageSet> {
  const source = openImages(path);
  const store = createPixelStore(pixelBytes(preprocessing));
  const names: string[] = [];
  const problems: Problem[] = [];
  const decode = (input: ImageInput): Promise<Uint8Array> => decodeImage(input, preprocessing);
  try {
    for await (const outcome of mapImages(source, decode)) {
      if ('error' in outcome) {
        problems.push({ kind: 'unreadable', name: outcome.name, detail: outcome.error.message });
      } else {
        names.push(outcome.name);
        store.append(outcome.value);
      }
      onProgress?.(names.length + problems.length);
    }
    if (names.length === 0) throw noImages(path, problems[0] && `${problems[0].name}: ${problems[0].detail}`);
  } catch (error) {
    store.close();
    throw error;
  }
  if (source.skipped > 0) {
    problems.push({ kind: 'skipped', name: path, detail: `${source.skipped} skipped, as not images` });
  }
  const keys = names.map((name) => pathParts(name).join('/'));
  const order = [...keys.keys()].sort((a, b) => compareText(keys[a], keys[b]));
  return { ...selectImages({ names, pixels: store }, order), preprocessing, problems };
}

type NamedPixels = Pick<ImageSet, 'names' | 'pixels'>;

export function selectImages({ names, pixels }: NamedPixels, indices: number[]): NamedPixels {
  return { names: indices.map((index) => names[index]), pixels: selectPixels(pixels, indices) };
}
