// A frozen backbone cannot be taught that blanks are foreign, and ResNet's features put them close to every class.
// This part of the screen rises with an image's likeness to the nearest synthetic picture.
import { unitRows } from '../../graph/row-maths.js';
import { tf } from '../../graph/tf.js';
import type { Score } from '../../ood/screen.js';
import { meanAndDeviation } from '../../rows.js';
import { runOnce } from '../export/run-once.js';

/** It stays zero up to this many deviations, so for nearly every familiar image, and then climbs steeply. */
const [ONSET, SLOPE] = [2, 3];

/** `familiar` and `synthetic` are rows of features. */
export async function fitBlankness(
  familiar: Float32Array,
  synthetic: Float32Array,
  width: number,
): Promise<Score> {
  const likeness = (embedding: tf.Tensor): tf.Tensor =>
    tf.max(tf.matMul(unitRows(embedding), unitRows(tf.reshape(synthetic, [-1, width])), false, true), 1);
  const feeds = { features: { data: familiar, dims: [familiar.length / width, width] } };
  const { values } = await runOnce(feeds, ({ features }) => ({ values: likeness(features) }));
  const { mean, deviation } = meanAndDeviation(values);
  return ({ profile }) =>
    tf.mul(tf.relu(tf.sub(likeness(profile), mean + ONSET * deviation)), SLOPE / Math.max(deviation, 1e-6));
}
