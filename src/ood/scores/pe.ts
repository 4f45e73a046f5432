// Partial Energy (Huang and Cheung, 2025), with each class's own μ and σ, in both readings of equation 12.
//   PE(x) = −Σ_j G_j(x)·softplus(z_j)        as printed: −Σ_j G_j(x)·softplus(p_j)
import { tf } from '../../graph/tf.js';
import { partialEnergy } from '../partial-energy.js';
import type { Detector } from './detector.js';

export const pe: Detector = {
  prepare: ({ labelConfidence }) => ({ score: ({ logits }) => partialEnergy(logits, labelConfidence) }),
};

export const pePrinted: Detector = {
  prepare: ({ labelConfidence }) => ({
    score: ({ logits }) => partialEnergy(logits, labelConfidence, tf.softmax(logits)),
  }),
};
