// The maximum softmax probability (Hendrycks and Gimpel, 2017), negated so that higher is more foreign.
//   −max_j p_j
import { tf } from '../../graph/tf.js';
import type { Detector } from './detector.js';

export const msp: Detector = {
  prepare: () => ({ score: ({ logits }) => tf.neg(tf.max(tf.softmax(logits), 1)) }),
};
