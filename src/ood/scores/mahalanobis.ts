// The Mahalanobis distance (Lee et al., 2018) from the L2-normalised embedding to the nearest class mean.
//   min_j √((h − μ_j)ᵀ Σ⁻¹ (h − μ_j))
import { UserError } from '../../errors.js';
import { tf } from '../../graph/tf.js';
import { classDistance, fitClassGaussians } from '../class-distance.js';
import type { Detector } from './detector.js';

export const mahalanobis: Detector = {
  prepare({ familiar, reference, labelConfidence }) {
    if (familiar.distance) {
      return {
        note: "the distance inside the model's screen",
        score: ({ distance }) => distance as tf.Tensor,
      };
    }
    if (!reference) {
      throw new UserError(
        "this model's screen has no distance, so it needs the training images, given with --reference",
      );
    }
    const classes = labelConfidence.mean.length;
    const membership = tf.tidy(() =>
      tf.softmax(tf.reshape(reference.logits, [-1, classes])).dataSync<'float32'>(),
    );
    const gaussians = fitClassGaussians(reference.embedding, membership, classes);
    return {
      note: `fitted to ${reference.ood_score.length} reference images, by their predicted classes`,
      score: ({ embedding }) => classDistance(embedding, gaussians),
    };
  },
};
