// The screen: a sum of scores, each standardised on held-out familiar images.
import { tf } from '../graph/tf.js';
import { meanAndDeviation } from '../rows.js';
import { type ClassGaussians, classDistance } from './class-distance.js';
import { type LabelConfidence, partialEnergy, pooled } from './partial-energy.js';

export interface NetworkOutputs {
  logits: tf.Tensor;
  embedding: tf.Tensor;
}

export interface ScreenStatistics {
  labelConfidence: LabelConfidence;
  gaussians: ClassGaussians;
}

/** Gives one value for each image. Higher is more foreign. */
export type Score = (outputs: NetworkOutputs) => tf.Tensor;

const pe =
  ({ labelConfidence }: ScreenStatistics): Score =>
  ({ logits }) =>
    partialEnergy(logits, pooled(labelConfidence));
const distance =
  ({ gaussians }: ScreenStatistics): Score =>
  ({ embedding }) =>
    classDistance(embedding, gaussians);

const SCREENS = { 'pe+distance': [pe, distance], pe: [pe] };

export function fitScreen(
  name: keyof typeof SCREENS,
  statistics: ScreenStatistics,
  heldOut: NetworkOutputs,
): Score {
  const parts = SCREENS[name].map((create): Score => {
    const score = create(statistics);
    const { mean, deviation } = meanAndDeviation(tf.tidy(() => score(heldOut).dataSync()));
    return (outputs) => tf.div(tf.sub(score(outputs), mean), Math.max(deviation, 1e-6));
  });
  return (outputs) => parts.map((part) => part(outputs)).reduce((sum, part) => tf.add(sum, part));
}

/** The conformal p-value: (1 + the number of calibration scores ≥ score) / (n + 1). */
export function pValue(
  scores: tf.Tensor,
  calibrationScores: tf.Tensor,
  calibrationCount: tf.Tensor,
): tf.Tensor {
  const atLeast = tf.cast(tf.greaterEqual(calibrationScores, tf.reshape(scores, [-1, 1])), 'float32');
  return tf.div(tf.add(tf.sum(atLeast, 1), 1), tf.add(calibrationCount, 1));
}
