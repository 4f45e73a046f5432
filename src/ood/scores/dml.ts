// Decoupled MaxLogit (Zhang and Xiang, 2023), negated so that higher is more foreign.
//   −(max_j cos(h, w_j) + λ·‖h‖)
// λ is 1 over the mean ‖h‖ of the familiar images. That suits any backbone's scale, and no foreign image tunes it.
import { mean } from 'd3-array';
import { unitRows } from '../../graph/row-maths.js';
import { tf } from '../../graph/tf.js';
import { rowOf } from '../../rows.js';
import type { Detector } from './detector.js';

export const dml: Detector = {
  prepare({ classWeights, familiar }) {
    const size = familiar.features.length / familiar.ood_score.length;
    const meanLength = mean(familiar.ood_score, (_, image) =>
      Math.hypot(...rowOf(familiar.features, size, image)),
    );
    const weight = 1 / (meanLength || 1);
    return {
      note: `weight ${weight.toPrecision(3)} on the feature norm, 1 over its mean on the familiar images`,
      score({ features }) {
        const directions = unitRows(tf.transpose(tf.reshape(classWeights, [size, -1])));
        const cosine = tf.max(tf.matMul(unitRows(features), directions, false, true), 1);
        return tf.neg(tf.add(cosine, tf.mul(tf.sqrt(tf.sum(tf.square(features), 1)), weight)));
      },
    };
  },
};
