// The smallest Mahalanobis distance from the L2-normalised embedding to a class mean (Lee et al., 2018),
// with one covariance for all classes, shrunk by the OAS rule (Chen et al., 2010).
import { CholeskyDecomposition, Matrix } from 'ml-matrix';
import { sumRows, unitRows } from '../graph/row-maths.js';
import { tf } from '../graph/tf.js';
import { rowOf } from '../rows.js';

/** Keeps the covariance invertible when some features never vary. */
const RIDGE = 1e-8;

export interface ClassGaussians {
  /** [classes that have members, D] */
  means: number[][];
  /** Each of those classes' share of the images. */
  shares: number[];
  /** [D, D]. Multiplying by it turns the shared covariance into the identity. */
  whitening: number[][];
}

/** A matrix W with W·Wᵀ = covariance⁻¹. */
export function whiteningOf(covariance: Matrix): Matrix {
  // The decomposition demands exact symmetry.
  const cholesky = new CholeskyDecomposition(Matrix.add(covariance, covariance.transpose()).div(2));
  // Σ⁻¹L = L⁻ᵀ
  return cholesky.solve(cholesky.lowerTriangularMatrix);
}

function shrunk(covariance: Matrix, samples: number): Matrix {
  const size = covariance.rows;
  const meanVariance = covariance.trace() / size;
  const meanSquare = covariance.norm('frobenius') ** 2 / size ** 2;
  const excess = (samples + 1) * (meanSquare - meanVariance ** 2 / size);
  const share = excess > 0 ? Math.min((meanSquare + meanVariance ** 2) / excess, 1) : 1;
  return Matrix.mul(covariance, 1 - share).add(Matrix.eye(size, size, share * meanVariance + RIDGE));
}

/** Each image belongs to each class by its label confidence. */
export function fitClassGaussians(
  embeddings: Float32Array,
  confidence: Float32Array,
  classes: number,
): ClassGaussians {
  const images = confidence.length / classes;
  const size = embeddings.length / images;
  const masses = new Float64Array(classes);
  const sums = Array.from({ length: classes }, () => new Float64Array(size));
  const products = Array.from({ length: size }, () => new Float64Array(size));
  const unit = new Float64Array(size);
  const accumulate = (total: Float64Array, weight: number, from = 0): void => {
    if (weight !== 0) for (let index = from; index < size; index++) total[index] += weight * unit[index];
  };
  for (let image = 0; image < images; image++) {
    unit.set(rowOf(embeddings, size, image));
    const length = Math.hypot(...unit) || 1;
    for (let index = 0; index < size; index++) unit[index] /= length;
    for (let index = 0; index < size; index++) accumulate(products[index], unit[index], index);
    for (const [label, weight] of rowOf(confidence, classes, image).entries()) {
      masses[label] += weight;
      accumulate(sums[label], weight);
    }
  }

  const present = [...masses.keys()].filter((label) => masses[label] >= 0.5);
  const means = new Matrix(present.map((label) => Array.from(sums[label], (sum) => sum / masses[label])));
  const upper = new Matrix(products);
  const scatter = upper.transpose().add(upper).sub(Matrix.diag(upper.diag()));
  scatter.sub(means.transpose().mmul(new Matrix(present.map((label) => sums[label]))));
  return {
    means: means.to2DArray(),
    shares: present.map((label) => masses[label] / images),
    whitening: whiteningOf(shrunk(scatter.div(images), images)).to2DArray(),
  };
}

export function classDistance(embedding: tf.Tensor, { means, whitening }: ClassGaussians): tf.Tensor {
  // Centred first, so that the expanded square below keeps its digits.
  const centre = tf.mean(means, 0);
  const whiten = (rows: tf.Tensor | number[][]): tf.Tensor => tf.matMul(tf.sub(rows, centre), whitening);
  const [points, anchors] = [whiten(unitRows(embedding)), whiten(means)];
  const offsets = tf.sub(
    tf.transpose(sumRows(tf.square(anchors))),
    tf.matMul(points, tf.mul(tf.transpose(anchors), 2)),
  );
  return tf.sqrt(tf.relu(tf.add(tf.min(offsets, 1), tf.sum(tf.square(points), 1))));
}
