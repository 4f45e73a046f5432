// The int8 file of a frozen model. Its backbone is one more source of features, cached like the first, and
// the heads that were cross-fitted on fp32 features both check and calibrate it.
import type { LabelledSet } from '../../data/labelled-set.js';
import type { Graph } from '../../graph/graph.js';
import { joinGraphs } from '../../graph/join.js';
import { quantiseProducts } from '../../graph/quantise.js';
import { toOnnx } from '../../graph/to-onnx.js';
import { type Answers, type SealedFile, sealFile } from '../../ood/calibrate-file.js';
import { alteredCopies, type Int8Outcome, judgeInt8, type Witness } from '../../ood/calibrate-int8.js';
import { quantisedGraph } from '../export/quantised.js';
import type { LazyImage } from './extractor.js';

/** These bound the time that the int8 file costs, however large the set. */
const [RANGE_IMAGES, ALTERED_IMAGES, MOST_IMAGES] = [64, 32, 2000];

export interface Fp32Model extends SealedFile {
  backbone: Graph;
  head: Graph;
  /** Out-of-fold answers for `pictures`, which are `images` of the set or copies of them. */
  answer(backbone: Graph, images: number[], pictures: LazyImage[]): Promise<Answers>;
}

export async function frozenInt8(
  fp32: Fp32Model,
  set: LabelledSet,
  distinct: number[],
): Promise<Int8Outcome> {
  const images = distinct.slice(0, MOST_IMAGES);
  const originals = images.map((index) => () => set.pixels.get(index));
  const first = (count: number): Uint8Array[] => originals.slice(0, count).map((pixels) => pixels());
  const altered = alteredCopies(first(ALTERED_IMAGES)).map((pixels) => () => pixels);
  const backbone = quantiseProducts(
    await quantisedGraph(fp32.backbone, set.preprocessing, first(RANGE_IMAGES)),
  );

  const answersOf = async (graph: Graph): Promise<Omit<Witness, keyof SealedFile>> => {
    const sources = [...images, ...images.slice(0, ALTERED_IMAGES)];
    const { probabilities, scores } = await fp32.answer(graph, sources, [...originals, ...altered]);
    return {
      probabilities: probabilities.slice(0, images.length * set.classes.length),
      scores: scores.slice(0, images.length),
      alteredScores: scores.slice(images.length),
    };
  };
  const [exact, rounded] = [await answersOf(fp32.backbone), await answersOf(backbone)];
  const int8 = await sealFile(toOnnx(joinGraphs(backbone, fp32.head)), fp32.metadata, rounded);
  return judgeInt8({ ...fp32, ...exact }, { ...int8, ...rounded });
}
