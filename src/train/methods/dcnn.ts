// DCNN, the baseline of the D²CNN paper: cross-entropy against the uniform distribution over the candidates.
import { crossEntropy, normaliseRows } from '../../graph/row-maths.js';
import { type MethodFactory, singleViewMethod } from './method.js';
import { amongCandidates } from './proden.js';

export const dcnn: MethodFactory = (settings) =>
  singleViewMethod(settings, (logits, { candidates }) => ({
    loss: crossEntropy(normaliseRows(candidates), logits),
    memory: amongCandidates(logits, candidates),
  }));
