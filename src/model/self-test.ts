// The synthetic images whose outputs a model file records, and the comparison with those records.
import { type Preprocessing, pixelBytes } from '../image/preprocessing.js';
import { createRandom } from '../random.js';
import type { ModelMetadata, ModelOutputs } from './metadata.js';

/** One image of random squares for each side length. Part of the file format. */
const SQUARE_SIDES = [1, 3, 7, 16];

export const SELF_TEST_IMAGES = SQUARE_SIDES.length;

// Wide enough for TF32 and for int8 rounding ties; saturated int8 sums stray much further.
const TOLERANCE = { fp32: 0.02, int8: 0.05 };

export function selfTestPixels(preprocessing: Preprocessing): Uint8Array {
  const { width, height, channels } = preprocessing;
  const pixels = new Uint8Array(SELF_TEST_IMAGES * pixelBytes(preprocessing));
  let next = 0;
  for (const side of SQUARE_SIDES) {
    const random = createRandom(side);
    const columns = Math.ceil(width / side);
    const shades = Uint8Array.from(
      { length: Math.ceil(height / side) * columns * channels },
      () => random() * 256,
    );
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        const square = (Math.floor(y / side) * columns + Math.floor(x / side)) * channels;
        for (let channel = 0; channel < channels; channel++) pixels[next++] = shades[square + channel];
      }
    }
  }
  return pixels;
}

export function recordSelfTest(outputs: ModelOutputs): ModelMetadata['selfTest'] {
  const rounded = (values: Float32Array): number[] =>
    Array.from(values, (value) => Number(value.toPrecision(5)));
  return {
    probabilities: rounded(outputs.probabilities),
    ood_score: rounded(outputs.ood_score),
    embedding: rounded(outputs.embedding),
  };
}

/** Says which output strays from the record, or returns undefined when the test passes. */
export function selfTestFault(metadata: ModelMetadata, outputs: ModelOutputs): string | undefined {
  for (const name of ['embedding', 'probabilities', 'ood_score'] as const) {
    const expected = metadata.selfTest[name];
    const actual = outputs[name];
    if (actual.length !== expected.length)
      return `${name} has ${actual.length} values, not ${expected.length}`;
    const distance = Math.hypot(...expected.map((value, index) => value - actual[index]));
    const error = distance / Math.max(Math.hypot(...expected), 1);
    if (!(error <= TOLERANCE[metadata.precision])) {
      return `${name} differs from the recorded values by ${(100 * error).toFixed(1)}%`;
    }
  }
  return undefined;
}
