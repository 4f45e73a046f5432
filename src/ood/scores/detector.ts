// What every out-of-distribution score is written against.
import type { tf } from '../../graph/tf.js';
import type { LabelConfidence } from '../partial-energy.js';

/** What a model computes for some images, one row an image. */
export interface Signals<Rows> {
  logits: Rows;
  embedding: Rows;
  /** What the classifying layer takes: the embedding, unless an adapter lies between them. */
  features: Rows;
  ood_score: Rows;
  /** The screen's class distance, in a model that has one. */
  distance?: Rows;
}

/** `image` holds pixel values from 0 to 255. */
export type ScoreInputs = Signals<tf.Tensor> & { image: tf.Tensor };

export interface ScoreContext {
  labelConfidence: LabelConfidence;
  /** The classifying layer's weights: features × classes. */
  classWeights: Float32Array;
  /** For the familiar images under evaluation. */
  familiar: Signals<Float32Array>;
  /** For a sample of the training images, if the user gave one. */
  reference?: Signals<Float32Array>;
  /** Images to logits, differentiable. Throws a UserError where the model's files do not allow that. */
  network(): (images: tf.Tensor) => tf.Tensor;
}

export interface PreparedScore {
  /** One value an image. Higher is more foreign. */
  score(inputs: ScoreInputs): tf.Tensor;
  /** The settings that a reader of its figures should know. */
  note?: string;
}

export interface Detector {
  /** Costs several passes of the network, so it runs only when asked for. */
  slow?: boolean;
  /** Throws a UserError that says what is missing, and how to supply it. */
  prepare(context: ScoreContext): PreparedScore;
}
