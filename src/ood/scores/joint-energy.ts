// JointEnergy (Wang et al., 2021), negated so that higher is more foreign.
//   −Σ_j softplus(z_j)
import { tf } from '../../graph/tf.js';
import type { Detector } from './detector.js';

export const jointEnergy: Detector = {
  prepare: () => ({ score: ({ logits }) => tf.neg(tf.sum(tf.softplus(logits), 1)) }),
};
