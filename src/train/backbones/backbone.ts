// What a pretrained backbone provides, and the two ways to use it.
import { tf } from '../../graph/tf.js';
import type { Layers, Network } from '../networks/layers.js';

/** Where the makers publish the weights on the Hugging Face hub. */
export interface HubFile {
  repository: string;
  revision: string;
  sha256: string;
}

/** The tensors of a weights file, under the makers' names. Asking for one that is absent is a UserError. */
export interface Weights {
  sha256: string;
  has(name: string): boolean;
  /** Also a UserError if `shape` is given and the tensor has another. */
  get(name: string, shape?: number[]): { shape: number[]; data: Float32Array };
}

export interface Pretrained {
  network: Network;
  /** The values of a parameter that the network asks for. */
  parameter(name: string, shape: number[]): Float32Array;
}

export interface Backbone {
  hub: HubFile;
  defaultSize: number;
  /** The input's side is a multiple of this. */
  sizeStep: number;
  finetunes: boolean;
  load(weights: Weights): Pretrained;
}

const IMAGENET_MEAN = [0.485, 0.456, 0.406];
const IMAGENET_DEVIATION = [0.229, 0.224, 0.225];

/** Standardises pixel values as ImageNet networks expect. A grey image broadcasts to three channels. */
export function imagenetColours(pixels: tf.Tensor): tf.Tensor {
  const centred = tf.sub(pixels, tf.mul(IMAGENET_MEAN, 255));
  return tf.div(centred, tf.mul(IMAGENET_DEVIATION, 255));
}

/** A PyTorch filter, [outputs, inputs, height, width], in TensorFlow.js's order. */
export function filterOf(
  weights: Weights,
  name: string,
  [height, width, inputs, outputs]: number[],
): Float32Array {
  const { data, shape } = weights.get(name, [outputs, inputs, height, width]);
  return tf.transpose(tf.tensor(data, shape), [2, 3, 1, 0]).dataSync() as Float32Array;
}

/** The embedding, with every parameter a constant. */
export function embedFrozen({ network, parameter }: Pretrained, pixels: tf.Tensor): tf.Tensor {
  const constant: Layers['weight'] = (name, shape) => tf.tensor(parameter(name, shape), shape);
  return network.embed({ weight: constant, statistic: constant }, pixels);
}

/** The network, with the pretrained values as its parameters' first ones. */
export function trainable({ network, parameter }: Pretrained): Network {
  const values = new Map<string, Float32Array>();
  const pretrained =
    (ask: Layers['weight']): Layers['weight'] =>
    (name, shape) => {
      if (!values.has(name)) values.set(name, parameter(name, shape));
      return ask(name, shape, values.get(name) as Float32Array);
    };
  return {
    ...network,
    embed: (layers, pixels) =>
      network.embed(
        { ...layers, weight: pretrained(layers.weight), statistic: pretrained(layers.statistic) },
        pixels,
      ),
  };
}
