// A convolution followed by batch normalisation.
import { detached, tf } from '../../graph/tf.js';
import type { Layers } from './layers.js';

const EPSILON = 1e-5;
const PIXELS = [0, 1, 2];

export interface ConvShape {
  filters: number;
  size: number;
  stride: number;
}

function scaleAndShift(x: tf.Tensor, scale: tf.Tensor, shift: tf.Tensor): tf.Tensor {
  return tf.add(tf.mul(x, scale), shift);
}

/** Normalises by the batch's own moments. The gradient is written out to take four passes over the images. */
function normaliseBatch(operands: tf.Tensor[], batchMean: tf.Tensor, batchVariance: tf.Tensor): tf.Tensor {
  const pixels = operands[0].size / batchMean.size;
  const gradFunc = (dy: tf.Tensor, [x, mean, inverse, scale]: tf.Tensor[]): tf.Tensor[] => {
    const meanDy = tf.mean(dy, PIXELS);
    const meanDyNormalised = tf.mul(tf.sub(tf.mean(tf.mul(dy, x), PIXELS), tf.mul(mean, meanDy)), inverse);
    const slope = tf.mul(tf.mul(scale, inverse), meanDyNormalised);
    const throughMoments = scaleAndShift(
      x,
      tf.neg(slope),
      tf.sub(tf.mul(slope, mean), tf.mul(scale, meanDy)),
    );
    return [
      tf.add(tf.mul(dy, scale), throughMoments),
      tf.mul(meanDyNormalised, pixels),
      tf.mul(meanDy, pixels),
    ];
  };
  return tf.customGrad((...inputs) => {
    const [x, gamma, beta, save] = inputs as [tf.Tensor, tf.Tensor, tf.Tensor, tf.GradSaveFunc];
    const inverse = tf.rsqrt(tf.add(batchVariance, EPSILON));
    const scale = tf.mul(gamma, inverse);
    save([x, batchMean, inverse, scale]);
    return { value: scaleAndShift(x, scale, tf.sub(beta, tf.mul(batchMean, scale))), gradFunc };
  })(...operands);
}

export function convNorm(
  layers: Layers,
  name: string,
  x: tf.Tensor,
  { filters, size, stride }: ConvShape,
): tf.Tensor {
  const inputs = x.shape[3] as number;
  const deviation = Math.sqrt(1 / (size * size * inputs));
  const filter = layers.weight(`${name}/filter`, [size, size, inputs, filters], { deviation });
  const gamma = layers.weight(`${name}/gamma`, [filters], 1);
  const beta = layers.weight(`${name}/beta`, [filters], 0);
  const runningMean = layers.statistic(`${name}/mean`, [filters], 0);
  const runningVariance = layers.statistic(`${name}/variance`, [filters], 1);
  const convolve = (weights: tf.Tensor): tf.Tensor =>
    tf.conv2d(x as tf.Tensor4D, weights as tf.Tensor4D, stride, size >> 1);

  if (!layers.training) {
    const scale = tf.mul(gamma, tf.rsqrt(tf.add(runningVariance, EPSILON)));
    return tf.add(convolve(tf.mul(filter, scale)), tf.sub(beta, tf.mul(runningMean, scale)));
  }
  const { momentum, update } = layers.training;
  const y = convolve(filter);
  const mean = detached(() => tf.mean(y, PIXELS));
  const variance = detached(() => tf.relu(tf.sub(tf.mean(tf.square(y), PIXELS), tf.square(mean))));
  update(`${name}/mean`, scaleAndShift(tf.sub(mean, runningMean), momentum, runningMean));
  update(`${name}/variance`, scaleAndShift(tf.sub(variance, runningVariance), momentum, runningVariance));
  return normaliseBatch([y, gamma, beta], mean, variance);
}
