// Energy (Liu et al., 2020), at temperature 1.
//   E(x) = −log Σ_j exp(z_j)
import { logSumExp } from '../../graph/row-maths.js';
import { tf } from '../../graph/tf.js';
import type { Detector } from './detector.js';

export const energy: Detector = {
  prepare: () => ({ score: ({ logits }) => tf.neg(logSumExp(logits)) }),
};
