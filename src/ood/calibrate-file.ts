// Finishes a model file: its calibration scores, the figures that follow from them, and its self-test.
import { UserError } from '../errors.js';
import { toInitializer } from '../graph/to-onnx.js';
import { pixelBytes } from '../image/preprocessing.js';
import { METADATA_KEY, type ModelMetadata, type ModelOutputs, metadataSchema } from '../model/metadata.js';
import { encodeOnnx, type OnnxModel } from '../model/onnx-proto.js';
import { DEFAULT_FALSE_ALARM_RATE, isFlagged } from '../model/result.js';
import { recordSelfTest, SELF_TEST_IMAGES, selfTestPixels } from '../model/self-test.js';
import { largestInRows, meanOf, rowOf } from '../rows.js';
import { runImages } from '../runtime/run-images.js';
import { falseAlarmRange } from './false-alarm-range.js';

/** The names of two initialisers in every model file. */
export const CALIBRATION_SCORES = 'calibration_scores';
export const CALIBRATION_COUNT = 'calibration_count';

/** The metadata that does not come from calibration. */
export type Description = Omit<ModelMetadata, 'screen' | 'validation' | 'selfTest'> & {
  screen: Pick<ModelMetadata['screen'], 'score'>;
  validation: Omit<ModelMetadata['validation'], 'falseAlarmRange' | 'falseAlarmsByClass'>;
};

export interface CalibratedFile {
  model: OnnxModel;
  metadata: ModelMetadata;
  /** For the calibration images. */
  outputs: ModelOutputs;
  /** Their p-values under the calibration that the draft came with. */
  draftPValues: Float32Array;
}

function withCalibration(model: OnnxModel, scores: Float32Array): OnnxModel {
  const graph = model.graph as NonNullable<OnnxModel['graph']>;
  const replacements = [
    // Sorted, so that the file does not tell which image had which score.
    toInitializer([CALIBRATION_SCORES, { data: scores.toSorted(), dims: [scores.length] }]),
    toInitializer([CALIBRATION_COUNT, { data: Float32Array.of(scores.length), dims: [] }]),
  ];
  const initializer = graph.initializer.map(
    (old) => replacements.find(({ name }) => name === old.name) ?? old,
  );
  return { ...model, graph: { ...graph, initializer } };
}

/** Each calibration image's p-value among the others. */
function leaveOneOut(scores: Float32Array): Float32Array {
  const atLeast = new Map([...scores.toSorted().reverse()].map((score, index) => [score, index + 1]));
  return scores.map((score) => (atLeast.get(score) as number) / scores.length);
}

/** `images` are familiar, and neither training nor the screen's standardisation has seen them. */
export async function calibrateFile(
  draft: OnnxModel,
  description: Description,
  images: Uint8Array[],
): Promise<CalibratedFile> {
  const { preprocessing, labels } = description;
  const probes = selfTestPixels(preprocessing);
  const probeImages = Array.from({ length: SELF_TEST_IMAGES }, (_, index) =>
    rowOf(probes, pixelBytes(preprocessing), index),
  );
  const run = (batch: Uint8Array[]): Promise<ModelOutputs> =>
    runImages(encodeOnnx(draft), preprocessing, batch) as Promise<ModelOutputs>;
  const outputs = await run(images);
  if (!outputs.ood_score.every(Number.isFinite)) {
    throw new UserError(
      'The network gives scores that are not finite, so no model was written. Try a lower --learning-rate.',
    );
  }
  const draftPValues = outputs.p_value;
  outputs.p_value = leaveOneOut(outputs.ood_score);
  const predicted = largestInRows(outputs.probabilities, labels.length);
  const falseAlarmsByClass = labels.map((_, label) => {
    const pValues = outputs.p_value.filter((_, image) => predicted[image] === label);
    return pValues.length > 0
      ? meanOf(pValues.map((value) => Number(isFlagged(value, DEFAULT_FALSE_ALARM_RATE))))
      : null;
  });
  const metadata: ModelMetadata = {
    ...description,
    screen: { ...description.screen, calibrationImages: images.length },
    validation: {
      ...description.validation,
      falseAlarmRange: falseAlarmRange(images.length, DEFAULT_FALSE_ALARM_RATE),
      falseAlarmsByClass,
    },
    selfTest: recordSelfTest(await run(probeImages)),
  };
  return { model: withCalibration(draft, outputs.ood_score), metadata, outputs, draftPValues };
}

export function encodeFile({ model, metadata }: Pick<CalibratedFile, 'model' | 'metadata'>): Uint8Array {
  return encodeOnnx({
    ...model,
    metadataProps: [{ key: METADATA_KEY, value: JSON.stringify(metadataSchema.parse(metadata)) }],
  });
}
