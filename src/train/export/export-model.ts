// From a trained network to the files of a model folder.
import { formatCsv } from '../../data/csv.js';
import type { LabelledSet } from '../../data/labelled-set.js';
import { tf } from '../../graph/tf.js';
import { toOnnx } from '../../graph/to-onnx.js';
import { FORMAT_VERSION, MODEL_FILES, type ModelMetadata } from '../../model/metadata.js';
import { calibrateFile, type Description, encodeFile } from '../../ood/calibrate-file.js';
import { calibrateInt8 } from '../../ood/calibrate-int8.js';
import { fitClassGaussians } from '../../ood/class-distance.js';
import { labelConfidenceOf } from '../../ood/partial-energy.js';
import { fitScreen, type Score, type ScreenStatistics } from '../../ood/screen.js';
import { createRandom, shuffled } from '../../random.js';
import { gatherRows, indexOfLargest, rowOf, scatterRows } from '../../rows.js';
import type { Learner } from '../learner.js';
import type { ResultFiles } from '../output-folder.js';
import type { Predictions } from '../predictor.js';
import type { Split } from '../split.js';
import type { TrainingState } from '../state.js';
import { maskedByCandidates, validate } from '../validation.js';
import { traceModel } from './model-graph.js';
import { quantisedModel, RANGE_IMAGES } from './quantised.js';

export interface Trained {
  set: LabelledSet;
  split: Split;
  learner: Learner;
  state: TrainingState;
  /** For every image of the set. */
  predictions: Predictions;
}

export interface Exported {
  files: ResultFiles;
  metadata: ModelMetadata;
  int8Summary: string;
}

/** The label confidence C: the method's own for the images it learnt from, and normalise(S ⊙ p) for the others. */
function confidenceOf({ set, split, state, predictions }: Trained): Float32Array {
  const classes = set.classes.length;
  const beliefs = predictions.probabilities.slice();
  scatterRows(beliefs, classes, split.training, gatherRows(state.arrays.memory, classes, split.training));
  return maskedByCandidates(beliefs, Float32Array.from(set.candidates), classes);
}

function recoveredLabels({ names, classes }: LabelledSet, confidence: Float32Array): string {
  const rows = names.map((name, index) => {
    const row = rowOf(confidence, classes.length, index);
    const best = indexOfLargest(row);
    return [name, classes[best], Number(row[best].toFixed(4))];
  });
  return formatCsv([['image', 'label', 'confidence'], ...rows]);
}

function screenOf(
  { set, split, learner, predictions }: Trained,
  confidence: Float32Array,
): ScreenStatistics & { screen: Score } {
  const { classes, settings } = learner;
  const size = predictions.embedding.length / set.names.length;
  const learnt = gatherRows(confidence, classes, split.training);
  const statistics = {
    labelConfidence: labelConfidenceOf(learnt, classes),
    gaussians: fitClassGaussians(gatherRows(predictions.embedding, size, split.training), learnt, classes),
  };
  const heldOut = (matrix: Float32Array, width: number): tf.Tensor =>
    tf.tensor(gatherRows(matrix, width, split.standardisation), [split.standardisation.length, width]);
  const outputs = {
    logits: heldOut(predictions.logits, classes),
    embedding: heldOut(predictions.embedding, size),
  };
  const screen = fitScreen(settings.score, statistics, outputs);
  tf.dispose(outputs);
  return { ...statistics, screen };
}

function describe(
  { set, split, learner, predictions }: Trained,
  { labelConfidence }: ScreenStatistics,
): Description {
  const { classes, settings } = learner;
  const heldOut = [...split.calibration, ...split.standardisation];
  const [probabilities, candidates] = [predictions.probabilities, set.candidates].map((matrix) =>
    gatherRows(matrix, classes, heldOut),
  );
  return {
    formatVersion: FORMAT_VERSION,
    labels: set.classes,
    preprocessing: set.preprocessing,
    precision: 'fp32',
    labelConfidence,
    screen: { score: settings.score },
    training: { ...settings, images: split.training.length },
    validation: { images: heldOut.length, ...validate(probabilities, candidates, classes) },
  };
}

export async function exportModel(trained: Trained): Promise<Exported> {
  const { set, split, learner, state } = trained;
  const { preprocessing } = set;
  const confidence = confidenceOf(trained);
  const parts = screenOf(trained, confidence);
  const graph = traceModel({
    ...parts,
    preprocessing,
    network: (images) =>
      learner.infer(tf.tensor(state.arrays.weights), tf.tensor(state.arrays.statistics), images),
  });

  const pixelsOf = (indices: number[]): Uint8Array[] => indices.map((index) => set.pixels.get(index));
  const calibration = pixelsOf(split.calibration);
  const fp32 = await calibrateFile(toOnnx(graph), describe(trained, parts), calibration);
  const typical = pixelsOf(shuffled(split.training, createRandom()).slice(0, RANGE_IMAGES));
  const int8 = await calibrateInt8(await quantisedModel(graph, preprocessing, typical), fp32, calibration);
  return {
    files: {
      'labels.csv': recoveredLabels(set, confidence),
      [MODEL_FILES.int8]: int8.bytes,
      [MODEL_FILES.fp32]: encodeFile(fp32),
    },
    metadata: fp32.metadata,
    int8Summary: int8.summary,
  };
}
