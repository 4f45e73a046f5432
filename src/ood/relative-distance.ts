// The relative Mahalanobis distance (Ren et al., 2021): the squared distance to the nearest class, less the
// squared distance to all familiar images taken as one Gaussian. What the classes share cancels, which
// helps with foreign images that lie close to the familiar ones.
import { Matrix } from 'ml-matrix';
import { unitRows } from '../graph/row-maths.js';
import { tf } from '../graph/tf.js';
import { type ClassGaussians, whiteningOf } from './class-distance.js';

/**
 * Once whitened, the overall covariance is I + MᵀM, where M holds the class means scaled by the roots of their
 * shares. By Woodbury's identity, the two distances then differ only along those means.
 */
export function relativeDistance(
  features: tf.Tensor,
  { means, shares, whitening }: ClassGaussians,
): tf.Tensor {
  const centre = Matrix.rowVector(shares).mmul(new Matrix(means));
  const whiten = new Matrix(whitening);
  const anchors = new Matrix(means).subRowVector(centre).mmul(whiten);
  const spread = anchors.clone().mulColumnVector(shares.map(Math.sqrt));
  const between = spread
    .transpose()
    .mmul(whiteningOf(Matrix.eye(means.length).add(spread.mmul(spread.transpose()))));

  const centred = tf.sub(unitRows(features), centre.to1DArray());
  const along = (directions: Matrix): tf.Tensor => tf.matMul(centred, whiten.mmul(directions).to2DArray());
  const offsets = tf.sub(Matrix.pow(anchors, 2).sum('row'), along(anchors.transpose().mul(2)));
  return tf.add(tf.min(offsets, 1), tf.sum(tf.square(along(between)), 1));
}
