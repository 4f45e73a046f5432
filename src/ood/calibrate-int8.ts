// Gives an int8 graph its own calibration, and checks it against the fp32 file it stands in for.
import { createHash } from 'node:crypto';
import type { ModelMetadata } from '../model/metadata.js';
import { encodeOnnx, type OnnxModel } from '../model/onnx-proto.js';
import { DEFAULT_FALSE_ALARM_RATE, isFlagged } from '../model/result.js';
import { percent } from '../percent.js';
import { createRandom, type Random, randomNormal } from '../random.js';
import { largestInRows, meanOf } from '../rows.js';
import { runImages } from '../runtime/run-images.js';
import { type CalibratedFile, calibrateFile, encodeFile } from './calibrate-file.js';
import { rankCorrelation } from './ranks.js';

type Agreement = Omit<NonNullable<ModelMetadata['quantisation']>, 'sourceSha256'>;

const LEAST: Agreement = { labelAgreement: 0.99, flagAgreement: 0.98, rankCorrelation: 0.98 };
const MOST_ALTERED = 1000;

/** Changes that make a familiar image foreign, where clipped activations would show. */
const ALTERATIONS: ((pixels: Uint8Array, random: Random) => ArrayLike<number>)[] = [
  (pixels) => pixels.map((value) => 255 - value),
  (pixels) => pixels.toReversed(),
  (pixels) => pixels.map((value) => 96 + value / 4),
  (pixels, random) => Array.from(pixels, (value) => value + 40 * randomNormal(random)),
];

function alteredCopies(images: Uint8Array[]): Uint8Array[] {
  const random = createRandom();
  return images
    .slice(0, MOST_ALTERED)
    .map(
      (pixels, index) =>
        new Uint8Array(new Uint8ClampedArray(ALTERATIONS[index % ALTERATIONS.length](pixels, random)).buffer),
    );
}

function shareEqual(first: ArrayLike<unknown>, second: ArrayLike<unknown>): number {
  return meanOf(Array.from(first, (value, index) => Number(value === second[index])));
}

async function agreementOf(files: CalibratedFile[], images: Uint8Array[]): Promise<Agreement> {
  const altered = alteredCopies(images);
  const answers = [];
  for (const { model, metadata, outputs } of files) {
    const { ood_score: alteredScores } = await runImages(encodeOnnx(model), metadata.preprocessing, altered);
    answers.push({
      labels: largestInRows(outputs.probabilities, metadata.labels.length),
      flags: Array.from(outputs.p_value, (value) => isFlagged(value, DEFAULT_FALSE_ALARM_RATE)),
      scores: [...outputs.ood_score, ...alteredScores],
    });
  }
  const [first, second] = answers;
  return {
    labelAgreement: shareEqual(first.labels, second.labels),
    flagAgreement: shareEqual(first.flags, second.flags),
    rankCorrelation: rankCorrelation(first.scores, second.scores),
  };
}

export interface Int8Outcome {
  /** Absent when a check failed. */
  bytes?: Uint8Array;
  summary: string;
}

/** `images` are those that calibrated `fp32`. */
export async function calibrateInt8(
  draft: OnnxModel,
  fp32: CalibratedFile,
  images: Uint8Array[],
): Promise<Int8Outcome> {
  const int8 = await calibrateFile(draft, { ...fp32.metadata, precision: 'int8' }, images);
  const agreement = await agreementOf([fp32, int8], images);
  const describe = (figures: Agreement): string =>
    `${percent(figures.labelAgreement)} of labels, ${percent(figures.flagAgreement)} of flags, rank correlation ${figures.rankCorrelation.toFixed(3)}`;
  if (!Object.entries(LEAST).every(([name, least]) => agreement[name as keyof Agreement] >= least)) {
    return {
      summary: `No int8 file: it agrees with fp32 on ${describe(agreement)}, and needs ${describe(LEAST)}.`,
    };
  }
  const quantisation = {
    sourceSha256: createHash('sha256').update(encodeFile(fp32)).digest('hex'),
    ...agreement,
  };
  return {
    bytes: encodeFile({ ...int8, metadata: { ...int8.metadata, quantisation } }),
    summary: `The int8 file agrees with fp32 on ${describe(agreement)}.`,
  };
}
