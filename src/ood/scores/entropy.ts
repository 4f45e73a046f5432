// The entropy of the prediction (Chan et al., 2021).
//   H(x) = −Σ_j p_j·log p_j
import { logSoftmax } from '../../graph/row-maths.js';
import { tf } from '../../graph/tf.js';
import type { Detector } from './detector.js';

export const entropy: Detector = {
  prepare: () => ({
    score: ({ logits }) => tf.neg(tf.sum(tf.mul(tf.softmax(logits), logSoftmax(logits)), 1)),
  }),
};
