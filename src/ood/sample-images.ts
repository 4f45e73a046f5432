// A seeded sample of a source's distinct images. Only the sample is decoded.
import { createHash } from 'node:crypto';
import type { ImageSet } from '../data/image-set.js';
import { type ImageEntry, openImages } from '../data/images.js';
import { mapImages, noImages } from '../data/map-images.js';
import { createPixelStore } from '../data/pixel-store.js';
import type { Problem } from '../data/problems.js';
import { decodeImage } from '../image/decode.js';
import { type Preprocessing, pixelBytes } from '../image/preprocessing.js';
import { createRandom, shuffled } from '../random.js';

export interface ImageSample extends ImageSet {
  /** How many images the source holds. */
  found: number;
  /** How many of the sample were left out as copies of others. */
  duplicates: number;
}

async function* entriesAt(path: string, positions: Set<number>): AsyncGenerator<ImageEntry> {
  let position = 0;
  for await (const entry of openImages(path)) if (positions.has(position++)) yield entry;
}

export async function sampleImages(
  path: string,
  preprocessing: Preprocessing,
  most: number,
): Promise<ImageSample> {
  let found = 0;
  for await (const _ of openImages(path)) found++;
  const chosen = entriesAt(path, new Set(shuffled(Array(found).keys(), createRandom()).slice(0, most)));
  const pixels = createPixelStore(pixelBytes(preprocessing));
  const problems: Problem[] = [];
  const namesByDigest = new Map<string, string>();
  try {
    for await (const outcome of mapImages(chosen, (input) => decodeImage(input, preprocessing))) {
      if ('error' in outcome) {
        problems.push({ kind: 'unreadable', name: outcome.name, detail: outcome.error.message });
        continue;
      }
      const digest = createHash('sha256').update(outcome.value).digest('base64');
      if (namesByDigest.has(digest)) continue;
      namesByDigest.set(digest, outcome.name);
      pixels.append(outcome.value);
    }
    if (pixels.count === 0) throw noImages(path, problems[0] && `${problems[0].name}: ${problems[0].detail}`);
  } catch (error) {
    pixels.close();
    throw error;
  }
  return {
    names: [...namesByDigest.values()],
    pixels,
    preprocessing,
    problems,
    found,
    duplicates: Math.min(found, most) - problems.length - pixels.count,
  };
}
