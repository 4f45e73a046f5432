// CAVL (Zhang et al., 2022): the next target is the candidate with the largest class activation value z_j·|1 − z_j|.
import { atLargest, crossEntropy, onlyWhere } from '../../graph/row-maths.js';
import { tf } from '../../graph/tf.js';
import { type MethodFactory, singleViewMethod } from './method.js';

export const cavl: MethodFactory = (settings) =>
  singleViewMethod(settings, (logits, { candidates, memory }) => ({
    loss: crossEntropy(memory, logits),
    memory: atLargest(onlyWhere(tf.mul(logits, tf.abs(tf.sub(1, logits))), candidates)),
  }));
