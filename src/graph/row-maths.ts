// TensorFlow.js functions over the rows of a matrix.
import { detached, tf } from './tf.js';

/** Subtracted from a logit to remove it. Finite, so that multiplying it by a 0/1 mask is safe. */
const REMOVED = 1e30;

export function sumRows(x: tf.Tensor): tf.Tensor {
  return tf.sum(x, -1, true);
}

export function logSumExp(x: tf.Tensor): tf.Tensor {
  const largest = detached(() => tf.max(x, -1, true));
  return tf.add(tf.log(sumRows(tf.exp(tf.sub(x, largest)))), largest);
}

export function logSoftmax(x: tf.Tensor): tf.Tensor {
  return tf.sub(x, logSumExp(x));
}

/** `x` with the entries where `mask` is 0 at minus infinity, in effect. */
export function onlyWhere(x: tf.Tensor, mask: tf.Tensor): tf.Tensor {
  return tf.sub(x, tf.mul(tf.sub(1, mask), REMOVED));
}

/** Each row divided by its sum. A row of zeros stays one. */
export function normaliseRows(x: tf.Tensor): tf.Tensor {
  return tf.div(x, tf.add(sumRows(x), 1e-30));
}

/** Each row at length one. */
export function unitRows(x: tf.Tensor): tf.Tensor {
  return tf.mul(x, tf.rsqrt(tf.add(sumRows(tf.square(x)), 1e-12)));
}

/** 1 at each row's largest entry, shared between ties. */
export function atLargest(x: tf.Tensor): tf.Tensor {
  return detached(() => normaliseRows(tf.cast(tf.equal(x, tf.max(x, -1, true)), 'float32')));
}

/** The mean over the rows of −Σ_j target_j·log softmax(logits)_j. Targets need not sum to one. */
export function crossEntropy(targets: tf.Tensor, logits: tf.Tensor): tf.Tensor {
  return tf.neg(tf.mean(sumRows(tf.mul(targets, logSoftmax(logits)))));
}

/** KL(uniform ‖ softmax(logits)) for each row: zero when the row favours no class. */
export function divergenceFromUniform(logits: tf.Tensor): tf.Tensor {
  return tf.sub(tf.neg(tf.mean(logSoftmax(logits), -1, true)), Math.log(logits.shape[1] as number));
}

/** `from` moved towards `to`, keeping the share `momentum` of itself. */
export function movingAverage(from: tf.Tensor, to: tf.Tensor, momentum: tf.Tensor | number): tf.Tensor {
  return tf.add(tf.mul(tf.sub(from, to), momentum), to);
}
