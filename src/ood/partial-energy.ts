// Partial Energy (Huang, Cheung and Vong). Higher is more foreign.
//   G_j(x) = (p_j(x) − μ_j) / σ_j        PE(x) = −Σ_j G_j(x)·softplus(z_j)
import { tf } from '../graph/tf.js';
import type { ModelMetadata } from '../model/metadata.js';
import { meanAndDeviation, meanOf } from '../rows.js';

const SMALLEST_DEVIATION = 1e-3;

/** G_LC's μ and σ for each class. */
export type LabelConfidence = ModelMetadata['labelConfidence'];

/** The statistics of each column of the label confidence C. */
export function labelConfidenceOf(confidence: Float32Array, classes: number): LabelConfidence {
  const columns = Array.from({ length: classes }, (_, column) =>
    meanAndDeviation(
      Float32Array.from(
        { length: confidence.length / classes },
        (_, row) => confidence[row * classes + column],
      ),
    ),
  );
  return {
    mean: columns.map(({ mean }) => mean),
    deviation: columns.map(({ deviation }) => Math.max(deviation, SMALLEST_DEVIATION)),
  };
}

/** One μ and σ for all classes. With its own small σ, an unsure guess at a rare class would look very familiar. */
export function pooled({ mean, deviation }: LabelConfidence): LabelConfidence {
  const spread = Math.sqrt(meanOf(deviation.map((value) => value ** 2)));
  return { mean: Array(mean.length).fill(meanOf(mean)), deviation: Array(mean.length).fill(spread) };
}

/** `energyOf` is what softplus is taken of. The paper's equation 12 as printed has p there. */
export function partialEnergy(
  logits: tf.Tensor,
  { mean, deviation }: LabelConfidence,
  energyOf = logits,
): tf.Tensor {
  const weights = tf.div(tf.sub(tf.softmax(logits), mean), deviation);
  return tf.neg(tf.sum(tf.mul(weights, tf.softplus(energyOf)), 1));
}
