// Named parameters in one flat array, which is how engines, the optimiser and checkpoints take them.
import { sizeOf } from '../graph/graph.js';
import { tf } from '../graph/tf.js';
import { type Random, randomNormal } from '../random.js';
import type { Initial, Layers } from './networks/layers.js';

export interface Slot {
  shape: number[];
  initial: Initial;
  offset: number;
}

export class ParameterLayout {
  readonly slots = new Map<string, Slot>();
  size = 0;

  declare(name: string, shape: number[], initial: Initial): void {
    if (this.slots.has(name)) return;
    this.slots.set(name, { shape, initial, offset: this.size });
    this.size += sizeOf(shape);
  }

  /** First values, in memory that worker threads can read without a copy being posted. */
  initialise(random: Random): Float32Array {
    const values = new Float32Array(new SharedArrayBuffer(4 * this.size));
    for (const { shape, initial, offset } of this.slots.values()) {
      if (initial instanceof Float32Array) {
        values.set(initial, offset);
        continue;
      }
      for (let index = offset, end = offset + sizeOf(shape); index < end; index++) {
        values[index] = typeof initial === 'number' ? initial : initial.deviation * randomNormal(random);
      }
    }
    return values;
  }

  unpack(flat: tf.Tensor): Map<string, tf.Tensor> {
    const slots = [...this.slots];
    const parts = tf.split(
      flat,
      slots.map(([, { shape }]) => sizeOf(shape)),
    );
    return new Map(slots.map(([name, { shape }], index) => [name, tf.reshape(parts[index], shape)]));
  }
}

export interface Layouts {
  weights: ParameterLayout;
  statistics: ParameterLayout;
}

export type ParameterValues = Record<keyof Layouts, Float32Array>;

/**
 * Last first, because onnxruntime then works out each layer's gradients while its activations are still in
 * the cache, and not all of them after the backward pass.
 */
export function pack(tensors: Iterable<tf.Tensor>): tf.Tensor {
  const flat = [...tensors].reverse().map((tensor) => tf.reshape(tensor, [-1]));
  return tf.concat(flat.reverse());
}

/** Layers that take their parameters from tensors that `unpack` gave. */
export function layersOver(weights: Map<string, tf.Tensor>, statistics: Map<string, tf.Tensor>): Layers {
  return {
    weight: (name) => weights.get(name) as tf.Tensor,
    statistic: (name) => statistics.get(name) as tf.Tensor,
  };
}
