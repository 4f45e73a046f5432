// ODIN (Liang et al., 2018), negated so that higher is more foreign. With S(x) = max_j softmax(z(x) / T)_j:
//   −S(x + ε·sign(∇_x log S(x)))
// ε is a share of the pixel range, and the nudged image is neither rounded nor clipped.
import { atLargest, logSoftmax } from '../../graph/row-maths.js';
import { tf } from '../../graph/tf.js';
import type { Detector } from './detector.js';

const TEMPERATURE = 1000;
const EPSILON = 0.0014;
const PIXEL_RANGE = 255;

export const odin: Detector = {
  slow: true,
  prepare(context) {
    const network = context.network();
    const logConfidence = (images: tf.Tensor): tf.Tensor => {
      const logits = network(images);
      return tf.sum(tf.mul(atLargest(logits), logSoftmax(tf.div(logits, TEMPERATURE))));
    };
    return {
      note: `T = ${TEMPERATURE}, ε = ${EPSILON} of the pixel range, on the fp32 network`,
      score({ image }) {
        const slope = tf.grad(logConfidence)(image);
        const sign = tf.sub(tf.step(slope), tf.step(tf.neg(slope)));
        const nudged = tf.add(image, tf.mul(sign, EPSILON * PIXEL_RANGE));
        return tf.neg(tf.max(tf.softmax(tf.div(network(nudged), TEMPERATURE)), 1));
      },
    };
  },
};
