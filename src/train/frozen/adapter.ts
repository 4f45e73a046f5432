// The small network that a method trains over frozen features.
import { unitRows } from '../../graph/row-maths.js';
import { tf } from '../../graph/tf.js';
import { rowOf } from '../../rows.js';
import { dense, type Network, relu } from '../networks/layers.js';

const HIDDEN_UNITS = 64;

/** The mean direction of the rows. */
function centreOf(features: Float32Array, width: number): Float32Array {
  const rows = features.length / width;
  const centre = new Float64Array(width);
  for (let index = 0; index < rows; index++) {
    const row = rowOf(features, width, index);
    const length = Math.hypot(...row) || 1;
    for (let column = 0; column < width; column++) centre[column] += row[column] / length / rows;
  }
  return Float32Array.from(centre);
}

/**
 * Centres and scales the features, so that one learning rate suits any backbone, and adds a residual branch
 * that starts at zero. `features` are the whole set's.
 */
export function adapterFor(features: Float32Array, width: number): Network {
  const centre = centreOf(features, width);
  const variance = Math.max(1 - Math.hypot(...centre) ** 2, 1e-6) / width;
  return {
    embeddingSize: width,
    embed(layers, examples) {
      const x = tf.mul(
        tf.sub(unitRows(examples), layers.statistic('adapter/centre', [width], centre)),
        variance ** -0.5,
      );
      const hidden = relu(dense(layers, 'adapter/hidden', x, HIDDEN_UNITS));
      return tf.add(x, tf.matMul(hidden, layers.weight('adapter/output', [HIDDEN_UNITS, width], 0)));
    },
  };
}
