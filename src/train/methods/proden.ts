// PRODEN (Lv et al., 2020): cross-entropy against C, then C ← normalise(S ⊙ p).
import { crossEntropy, onlyWhere } from '../../graph/row-maths.js';
import { detached, tf } from '../../graph/tf.js';
import { type MethodFactory, singleViewMethod } from './method.js';

/** normalise(S ⊙ p), from the logits so that it holds when p is zero on every candidate. */
export function amongCandidates(logits: tf.Tensor, candidates: tf.Tensor): tf.Tensor {
  return detached(() => tf.softmax(onlyWhere(logits, candidates)));
}

export const proden: MethodFactory = (settings) =>
  singleViewMethod(settings, (logits, { candidates, memory }) => ({
    loss: crossEntropy(memory, logits),
    memory: amongCandidates(logits, candidates),
  }));
