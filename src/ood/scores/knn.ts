// Deep nearest neighbours (Sun et al., 2022): the distance from the L2-normalised embedding to the k-th
// nearest of a bank of training embeddings. k is a thousandth of the bank, as the paper's 50 of 50,000 is.
import { UserError } from '../../errors.js';
import { sumRows, unitRows } from '../../graph/row-maths.js';
import { tf } from '../../graph/tf.js';
import type { Detector } from './detector.js';

const BANK_PER_NEIGHBOUR = 1000;
/** Puts a cosine below every other. */
const TAKEN = 4;

/** Takes each row's largest cosines away k times, since the tracer has no sort. Ties each count. */
function kthLargest(cosines: tf.Tensor, k: number): tf.Tensor {
  let rest = cosines;
  let largest = tf.max(rest, 1, true);
  let [result, taken] = [largest, tf.scalar(0) as tf.Tensor];
  for (let pass = 1; pass < k; pass++) {
    const isLargest = tf.cast(tf.equal(rest, largest), 'float32');
    taken = tf.add(taken, sumRows(isLargest));
    rest = tf.sub(rest, tf.mul(isLargest, TAKEN));
    largest = tf.max(rest, 1, true);
    result = tf.add(result, tf.mul(tf.sub(largest, result), tf.step(tf.sub(k, taken))));
  }
  return result;
}

export const knn: Detector = {
  prepare({ reference }) {
    if (!reference) throw new UserError('it needs the training images, given with --reference');
    const images = reference.ood_score.length;
    const k = Math.ceil(images / BANK_PER_NEIGHBOUR);
    return {
      note: `k = ${k} of ${images} reference images`,
      score({ embedding }) {
        const bank = unitRows(tf.reshape(reference.embedding, [images, -1]));
        const cosine = kthLargest(tf.matMul(unitRows(embedding), bank, false, true), k);
        return tf.sqrt(tf.relu(tf.sub(2, tf.mul(cosine, 2))));
      },
    };
  },
};
