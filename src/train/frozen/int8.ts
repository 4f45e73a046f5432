// The int8 file of a frozen model. Its backbone is one more source of features, cached like the first, and
// the heads that were cross-fitted on fp32 features both check and calibrate it.
import { createHash } from 'node:crypto';
import type { LabelledSet } from '../../data/labelled-set.js';
import type { Graph } from '../../graph/graph.js';
import { quantiseProducts } from '../../graph/quantise.js';
import type { ModelMetadata } from '../../model/metadata.js';
import type { Int8Outcome } from '../../ood/calibrate-int8.js';
import { rankCorrelation } from '../../ood/ranks.js';
import { percent } from '../../percent.js';
import { largestInRows, meanOf } from '../../rows.js';
import { quantisedGraph } from '../export/quantised.js';
import type { LazyImage } from './extractor.js';
import { flagsAmong, frozenFile } from './model-file.js';
import type { Answers } from './out-of-fold.js';

type Agreement = Omit<NonNullable<ModelMetadata['quantisation']>, 'sourceSha256'>;

const LEAST: Agreement = { labelAgreement: 0.99, flagAgreement: 0.98, rankCorrelation: 0.98 };
/** These bound the time that the int8 file costs, however large the set. */
const [RANGE_IMAGES, ALTERED_IMAGES, MOST_IMAGES] = [64, 32, 2000];

export interface Fp32Model {
  backbone: Graph;
  head: Graph;
  bytes: Uint8Array;
  metadata: ModelMetadata;
  /** Out-of-fold answers for `pictures`, which are `images` of the set or copies of them. */
  answer(backbone: Graph, images: number[], pictures: LazyImage[]): Promise<Answers>;
}

function shareEqual(first: ArrayLike<number>, second: ArrayLike<number>): number {
  return meanOf(Array.from(first, (value, index) => Number(value === second[index])));
}

function describe({ labelAgreement, flagAgreement, rankCorrelation }: Agreement): string {
  return `${percent(labelAgreement)} of labels, ${percent(flagAgreement)} of flags, rank correlation ${rankCorrelation.toFixed(3)}`;
}

export async function frozenInt8(
  fp32: Fp32Model,
  set: LabelledSet,
  distinct: number[],
): Promise<Int8Outcome> {
  const images = distinct.slice(0, MOST_IMAGES);
  const originals = images.map((index) => () => set.pixels.get(index));
  // Negatives are foreign, which is where clipped activations would show.
  const altered = originals
    .slice(0, ALTERED_IMAGES)
    .map((pixels) => () => pixels().map((value) => 255 - value));
  const typical = originals.slice(0, RANGE_IMAGES).map((pixels) => pixels());
  const backbone = quantiseProducts(await quantisedGraph(fp32.backbone, set.preprocessing, typical));

  const classes = set.classes.length;
  const answersOf = async (graph: Graph): Promise<Answers & { allScores: Float32Array }> => {
    const sources = [...images, ...images.slice(0, ALTERED_IMAGES)];
    const { probabilities, scores } = await fp32.answer(graph, sources, [...originals, ...altered]);
    const count = images.length;
    return {
      probabilities: probabilities.slice(0, count * classes),
      scores: scores.slice(0, count),
      allScores: scores,
    };
  };
  const [exact, rounded] = [await answersOf(fp32.backbone), await answersOf(backbone)];
  const agreement = {
    labelAgreement: shareEqual(
      largestInRows(exact.probabilities, classes),
      largestInRows(rounded.probabilities, classes),
    ),
    flagAgreement: shareEqual(flagsAmong(exact.scores), flagsAmong(rounded.scores)),
    rankCorrelation: rankCorrelation(exact.allScores, rounded.allScores),
  };
  if (!Object.entries(LEAST).every(([name, least]) => agreement[name as keyof Agreement] >= least))
    return {
      summary: `No int8 file: it agrees with fp32 on ${describe(agreement)}, and needs ${describe(LEAST)}.`,
    };

  const quantisation = { sourceSha256: createHash('sha256').update(fp32.bytes).digest('hex'), ...agreement };
  const description = { ...fp32.metadata, precision: 'int8' as const, quantisation };
  const { bytes } = await frozenFile(backbone, fp32.head, description, rounded);
  return { bytes, summary: `The int8 file agrees with fp32 on ${describe(agreement)}.` };
}
