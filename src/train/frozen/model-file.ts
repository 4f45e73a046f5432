// A frozen model's file: the backbone, then the head, calibrated by out-of-fold scores. The file cannot
// calibrate itself, because it has learnt from every image.
import type { Graph } from '../../graph/graph.js';
import { joinGraphs } from '../../graph/join.js';
import { toOnnx } from '../../graph/to-onnx.js';
import type { ModelMetadata, ModelOutputs } from '../../model/metadata.js';
import { encodeOnnx } from '../../model/onnx-proto.js';
import { DEFAULT_FALSE_ALARM_RATE, isFlagged } from '../../model/result.js';
import { recordSelfTest, SELF_TEST_IMAGES, selfTestPixels } from '../../model/self-test.js';
import {
  CALIBRATION_COUNT,
  CALIBRATION_SCORES,
  type Description,
  encodeFile,
} from '../../ood/calibrate-file.js';
import { falseAlarmRange } from '../../ood/false-alarm-range.js';
import { ranksOf } from '../../ood/ranks.js';
import { largestInRows, meanOf, rowOf } from '../../rows.js';
import { runImages } from '../../runtime/run-images.js';
import type { Answers } from './out-of-fold.js';

/** 1 for each score that the others would flag at the default rate. */
export function flagsAmong(scores: Float32Array): Float64Array {
  const { length } = scores;
  return ranksOf(scores).map((rank) =>
    Number(isFlagged((length + 1 - rank) / length, DEFAULT_FALSE_ALARM_RATE)),
  );
}

export async function frozenFile(
  backbone: Graph,
  head: Graph,
  description: Description,
  { probabilities, scores }: Answers,
): Promise<{ bytes: Uint8Array; metadata: ModelMetadata }> {
  const { preprocessing, labels } = description;
  const graph = joinGraphs(backbone, head);
  graph.constant(scores.toSorted(), [scores.length], CALIBRATION_SCORES);
  graph.constant(Float32Array.of(scores.length), [], CALIBRATION_COUNT);
  const model = toOnnx(graph);

  const pixels = selfTestPixels(preprocessing);
  const probes = Array.from({ length: SELF_TEST_IMAGES }, (_, index) =>
    rowOf(pixels, pixels.length / SELF_TEST_IMAGES, index),
  );
  const [flags, predicted] = [flagsAmong(scores), largestInRows(probabilities, labels.length)];
  const byClass = labels.map((_, label) => flags.filter((_, image) => predicted[image] === label));
  const metadata: ModelMetadata = {
    ...description,
    screen: { ...description.screen, calibrationImages: scores.length },
    validation: {
      ...description.validation,
      falseAlarmRange: falseAlarmRange(scores.length, DEFAULT_FALSE_ALARM_RATE),
      falseAlarmsByClass: byClass.map((some) => (some.length > 0 ? meanOf(some) : null)),
    },
    selfTest: recordSelfTest((await runImages(encodeOnnx(model), preprocessing, probes)) as ModelOutputs),
  };
  return { bytes: encodeFile({ model, metadata }), metadata };
}
