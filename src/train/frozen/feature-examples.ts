// A set's features, with those of turned copies and synthetic pictures, as the examples of a training loop.
import type { LabelledSet } from '../../data/labelled-set.js';
import { pixelBytes } from '../../image/preprocessing.js';
import { createRandom, randomInteger } from '../../random.js';
import { gatherRows, rowOf } from '../../rows.js';
import { type Examples, imageExamples } from '../examples.js';
import type { Method } from '../methods/method.js';
import type { Settings } from '../settings.js';
import type { LazyImage } from './extractor.js';

/** Each costs three more passes through the backbone. */
const TURNED_IMAGES = 160;
const SYNTHETIC_PICTURES = 48;
const SYNTHETIC_STREAM = 4;
/** Pixels cannot be changed once they are features, so a strong view drops this share of the features. */
const STRONG_DROPOUT = 0.2;

export interface FeatureExamples extends Examples {
  /** Of the set's own images. */
  features: Float32Array;
  /** Of the synthetic pictures. Empty when their weight is zero. */
  synthetic: Float32Array;
}

export interface FeaturePlan {
  /** What to extract. The set's own images come first. */
  images: LazyImage[];
  examplesOf(features: Float32Array): FeatureExamples;
}

/** The first of `distinct` are the sample that is turned, if the method turns any. */
export function planFeatures(
  set: LabelledSet,
  distinct: number[],
  method: Method,
  settings: Settings,
): FeaturePlan {
  const pictures = imageExamples((index) => set.pixels.get(index), settings);
  const images = set.names.map((_, index) => () => set.pixels.get(index));
  /** Returns the row that its features will have. */
  const add = (paint: (pixels: Uint8Array) => void): number =>
    images.push(() => {
      const pixels = new Uint8Array(pixelBytes(set.preprocessing));
      paint(pixels);
      return pixels;
    }) - 1;

  const turnsImages = method.stages.some(({ views }) => views.some(({ turns }) => turns));
  const turnedRows = new Map(
    distinct
      .slice(0, turnsImages ? TURNED_IMAGES : 0)
      .map((index) => [
        index,
        [1, 2, 3].map((turns) =>
          add((pixels) => pictures.write(pixels, index, { augmentation: 'none', turns }, 0)),
        ),
      ]),
  );
  const syntheticRows = Array.from(
    { length: settings.syntheticWeight > 0 ? SYNTHETIC_PICTURES : 0 },
    (_, picture) => add((pixels) => pictures.writeSynthetic(pixels, createRandom(SYNTHETIC_STREAM, picture))),
  );

  const examplesOf = (features: Float32Array): FeatureExamples => {
    const width = features.length / images.length;
    return {
      features: features.subarray(0, set.names.length * width),
      synthetic: gatherRows(features, width, syntheticRows),
      shape: [width],
      type: 'float32',
      turnable: new Set(turnedRows.keys()),
      write(target, index, { augmentation, turns }, epoch) {
        target.set(rowOf(features, width, turns ? (turnedRows.get(index) as number[])[turns - 1] : index));
        if (augmentation !== 'strong') return;
        const random = createRandom(settings.seed, epoch, index);
        for (let column = 0; column < width; column++) if (random() < STRONG_DROPOUT) target[column] = 0;
      },
      writeSynthetic: (target, random) =>
        target.set(rowOf(features, width, syntheticRows[randomInteger(random, syntheticRows.length)])),
    };
  };
  return { images, examplesOf };
}
