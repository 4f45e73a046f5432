// What networks are built from. A layer asks for its parameters by name and never stores them.
import { tf } from '../../graph/tf.js';

/** A constant, normal draws, or pretrained values. */
export type Initial = number | { deviation: number } | Float32Array;

export interface Layers {
  /** Present only while training. */
  training?: {
    /** How far running statistics move towards this batch's. */
    momentum: tf.Tensor;
    /** Gives a statistic its next value. */
    update(name: string, value: tf.Tensor): void;
  };
  /** Is shown the feature maps after each quarter of a convolutional network's depth. */
  onQuarter?(maps: tf.Tensor): void;
  /** A parameter that the optimiser learns. */
  weight(name: string, shape: number[], initial: Initial): tf.Tensor;
  /** A parameter that training updates directly. */
  statistic(name: string, shape: number[], initial: Initial): tf.Tensor;
}

export interface Network {
  embeddingSize: number;
  /** Turns a batch of examples into embeddings. Images come as pixel values from 0 to 255. */
  embed(layers: Layers, examples: tf.Tensor): tf.Tensor;
}

export function dense(layers: Layers, name: string, x: tf.Tensor, units: number): tf.Tensor {
  const inputs = x.shape[1] as number;
  const weight = layers.weight(`${name}/weight`, [inputs, units], { deviation: Math.sqrt(1 / (3 * inputs)) });
  return tf.add(tf.matMul(x, weight), layers.weight(`${name}/bias`, [units], 0));
}

/** The logits. */
export function classify(layers: Layers, embedding: tf.Tensor, classes: number): tf.Tensor {
  return dense(layers, 'head', embedding, classes);
}

/** Keeps the output for the gradient, not the input, so that the convolution before it can apply it in place. */
export function relu(input: tf.Tensor): tf.Tensor {
  return tf.customGrad((x, save) => {
    const value = tf.relu(x as tf.Tensor);
    (save as tf.GradSaveFunc)([value]);
    return { value, gradFunc: (dy, [y]) => tf.mul(dy, tf.step(y)) };
  })(input);
}

/** The mean of each channel. The stock gradient would store an image of ones. */
export function globalAverage(images: tf.Tensor): tf.Tensor {
  const [batch, height, width, channels] = images.shape;
  const spread = (dy: tf.Tensor): tf.Tensor =>
    tf.tile(tf.reshape(tf.div(dy, height * width), [batch, 1, channels]), [1, height * width, 1]);
  return tf.customGrad((x) => ({
    value: tf.mean(x as tf.Tensor, [1, 2]),
    gradFunc: (dy) => tf.reshape(spread(dy), images.shape),
  }))(images);
}
