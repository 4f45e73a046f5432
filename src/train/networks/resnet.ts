// Residual networks of basic blocks (He et al., 2016), with projection shortcuts.
import { tf } from '../../graph/tf.js';
import { convNorm } from './conv-norm.js';
import { globalAverage, type Layers, type Network, relu } from './layers.js';

export interface Stage {
  filters: number;
  blocks: number;
  stride: number;
}

/** From pixel values to the input of the first stage. */
export type Stem = (layers: Layers, pixels: tf.Tensor, filters: number) => tf.Tensor;

/** Above this many pixels a side, the stem shrinks the image fourfold, as ImageNet networks do. */
export const LARGEST_THUMBNAIL = 64;

export function shrinkingStem(layers: Layers, images: tf.Tensor, filters: number): tf.Tensor {
  const convolved = relu(convNorm(layers, 'stem', images, { filters, size: 7, stride: 2 }));
  return tf.maxPool(convolved as tf.Tensor4D, 3, 2, 1);
}

const stemForSize: Stem = (layers, pixels, filters) => {
  const images = tf.mul(tf.sub(pixels, 128), 1 / 64);
  if ((images.shape[1] as number) > LARGEST_THUMBNAIL) return shrinkingStem(layers, images, filters);
  return relu(convNorm(layers, 'stem', images, { filters, size: 3, stride: 1 }));
};

function block(layers: Layers, name: string, x: tf.Tensor, filters: number, stride: number): tf.Tensor {
  const keepsShape = stride === 1 && x.shape[3] === filters;
  const shortcut = keepsShape ? x : convNorm(layers, `${name}/shortcut`, x, { filters, size: 1, stride });
  const hidden = relu(convNorm(layers, `${name}/first`, x, { filters, size: 3, stride }));
  return relu(tf.add(convNorm(layers, `${name}/second`, hidden, { filters, size: 3, stride: 1 }), shortcut));
}

export function resnet(stemFilters: number, stages: Stage[], stem = stemForSize): Network {
  const blockCount = stages.reduce((sum, { blocks }) => sum + blocks, 0);
  const quarters = [1, 2, 3, 4].map((quarter) => Math.ceil((blockCount * quarter) / 4));
  return {
    embeddingSize: stages[stages.length - 1].filters,
    embed(layers, pixels) {
      let x = stem(layers, pixels, stemFilters);
      let depth = 0;
      for (const [stage, { filters, blocks, stride }] of stages.entries()) {
        for (let index = 0; index < blocks; index++) {
          x = block(layers, `stage${stage + 1}/block${index + 1}`, x, filters, index === 0 ? stride : 1);
          if (quarters.includes(++depth)) layers.onQuarter?.(x);
        }
      }
      return globalAverage(x);
    },
  };
}

/** The usual plan: each stage after the first halves the image and doubles the filters. */
export function standardResnet(filters: number, blockCounts: number[], stem?: Stem): Network {
  const stages = blockCounts.map((blocks, stage) => ({
    filters: filters << stage,
    blocks,
    stride: stage ? 2 : 1,
  }));
  return resnet(filters, stages, stem);
}
