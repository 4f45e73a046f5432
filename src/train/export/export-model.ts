// From a trained network to the files of a model folder.
import type { LabelledSet } from '../../data/labelled-set.js';
import { tf } from '../../graph/tf.js';
import { toOnnx } from '../../graph/to-onnx.js';
import { MODEL_FILES } from '../../model/metadata.js';
import { calibrateFile, encodeFile } from '../../ood/calibrate-file.js';
import { calibrateInt8 } from '../../ood/calibrate-int8.js';
import { fitClassGaussians } from '../../ood/class-distance.js';
import { labelConfidenceOf } from '../../ood/partial-energy.js';
import { fitScreen, type Score, type ScreenStatistics } from '../../ood/screen.js';
import { createRandom, shuffled } from '../../random.js';
import { gatherRows, scatterRows } from '../../rows.js';
import type { Feeds } from '../../runtime/session.js';
import type { Outcome } from '../job.js';
import type { Learner } from '../learner.js';
import type { Predictions } from '../predictor.js';
import type { Split } from '../split.js';
import type { TrainingState } from '../state.js';
import { maskedByCandidates } from '../validation.js';
import { describeModel } from './description.js';
import { imageInput, traceModel } from './model-graph.js';
import { quantisedGraph, RANGE_IMAGES } from './quantised.js';
import { runOnce } from './run-once.js';

export interface Trained {
  set: LabelledSet;
  split: Split;
  learner: Learner;
  state: TrainingState;
  /** For every image of the set. */
  predictions: Predictions;
}

/** The label confidence C: the method's own for the images it learnt from, and normalise(S ⊙ p) for the others. */
function confidenceOf({ set, split, state, predictions }: Trained): Float32Array {
  const classes = set.classes.length;
  const beliefs = predictions.probabilities.slice();
  scatterRows(beliefs, classes, split.training, gatherRows(state.arrays.memory, classes, split.training));
  return maskedByCandidates(beliefs, Float32Array.from(set.candidates), classes);
}

function screenOf(
  { set, split, learner, predictions }: Trained,
  confidence: Float32Array,
): ScreenStatistics & { screen: Score } {
  const { classes, settings } = learner;
  const size = predictions.profile.length / set.names.length;
  const learnt = gatherRows(confidence, classes, split.training);
  const statistics = {
    labelConfidence: labelConfidenceOf(learnt, classes),
    gaussians: fitClassGaussians(gatherRows(predictions.profile, size, split.training), learnt, classes),
  };
  const heldOut = (matrix: Float32Array, width: number): tf.Tensor =>
    tf.tensor(gatherRows(matrix, width, split.standardisation), [split.standardisation.length, width]);
  const outputs = {
    logits: heldOut(predictions.logits, classes),
    profile: heldOut(predictions.profile, size),
  };
  const screen = fitScreen(settings.score, statistics, outputs);
  tf.dispose(outputs);
  return { ...statistics, screen };
}

export async function exportModel(trained: Trained): Promise<Outcome> {
  const { set, split, learner, state, predictions } = trained;
  const { probabilities, logits, profile } = predictions;
  const { preprocessing } = set;
  const confidence = confidenceOf(trained);
  const parts = screenOf(trained, confidence);
  const graph = traceModel({
    ...parts,
    input: imageInput(preprocessing),
    network: (images) =>
      learner.infer(tf.tensor(state.arrays.weights), tf.tensor(state.arrays.statistics), images),
  });

  const pixelsOf = (indices: number[]): Uint8Array[] => indices.map((index) => set.pixels.get(index));
  const calibration = pixelsOf(split.calibration);
  const description = describeModel({
    set,
    settings: learner.settings,
    labelConfidence: parts.labelConfidence,
    probabilities,
    heldOut: [...split.calibration, ...split.standardisation],
    learnt: split.training.length,
  });
  const fp32 = await calibrateFile(toOnnx(graph), description, calibration);
  const typical = pixelsOf(shuffled(split.training, createRandom()).slice(0, RANGE_IMAGES));
  const int8 = await calibrateInt8(
    toOnnx(await quantisedGraph(graph, preprocessing, typical)),
    fp32,
    calibration,
  );
  const rows = (data: Float32Array): Feeds[string] => ({
    data,
    dims: [set.names.length, data.length / set.names.length],
  });
  const { oodScores } = await runOnce({ logits: rows(logits), profile: rows(profile) }, (outputs) => ({
    oodScores: parts.screen({ logits: outputs.logits, profile: outputs.profile }),
  }));
  return {
    models: { [MODEL_FILES.int8]: int8.bytes, [MODEL_FILES.fp32]: encodeFile(fp32) },
    metadata: fp32.metadata,
    int8Summary: int8.summary,
    history: state.history,
    confidence,
    probabilities,
    oodScores,
  };
}
