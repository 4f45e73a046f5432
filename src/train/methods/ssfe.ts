// PLOOD's self-supervised feature enhancement. Half of the embedding tells an image's four rotations apart,
// and the other half ignores them.
import { crossEntropy } from '../../graph/row-maths.js';
import { detached, tf } from '../../graph/tf.js';
import { dense, type Layers } from '../networks/layers.js';

export const ROTATIONS = 4;

export interface Ssfe {
  loss: tf.Tensor;
  /** For each copy, the rotation head's probability that it is upright. */
  upright: tf.Tensor;
}

function rotationHead(layers: Layers, sensitive: tf.Tensor): tf.Tensor {
  return dense(layers, 'rotation', sensitive, ROTATIONS);
}

/** How many quarter turns each image seems to have been given. */
export function guessTurns(layers: Layers, embedding: tf.Tensor): tf.Tensor {
  return tf.argMax(rotationHead(layers, tf.split(embedding, 2, 1)[0]), 1);
}

/** `copies` holds the embeddings of the upright images, then of each quarter turn in order. */
export function ssfe(layers: Layers, copies: tf.Tensor): Ssfe {
  const images = copies.shape[0] / ROTATIONS;
  const [sensitive, invariant] = tf.split(copies, 2, 1);

  const logits = rotationHead(layers, sensitive);
  const upright = detached(() => tf.slice(tf.softmax(logits), [0, 0], [-1, 1]));
  const turns = Array.from({ length: copies.shape[0] }, (_, row) => Math.floor(row / images));
  const isTurned = tf.tensor(turns.map((turn) => [Math.sign(turn)]));
  // A turned copy that looks upright is discounted: its image may have no natural way up.
  const weights = tf.sub(1, tf.mul(isTurned, upright));
  const classification = crossEntropy(
    tf.mul(weights, tf.cast(tf.oneHot(turns, ROTATIONS), 'float32')),
    logits,
  );

  const byTurn = tf.reshape(invariant, [ROTATIONS, -1]);
  const irrelevance = tf.mean(tf.square(tf.sub(byTurn, tf.mean(byTurn, 0, true))));
  return { loss: tf.mul(tf.add(classification, irrelevance), 0.5), upright };
}
