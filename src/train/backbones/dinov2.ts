// DINOv2 (Oquab et al., 2023), a vision transformer. The embedding is the class token after the last norm.
// Tokens are the rows of one matrix. Norms and GELU are spelt in the order that onnxruntime fuses.
import { tf } from '../../graph/tf.js';
import type { Layers } from '../networks/layers.js';
import { type Backbone, filterOf, imagenetColours } from './backbone.js';

const PATCH = 14;
const HEAD_SIZE = 64;
const EPSILON = 1e-6;
const PROJECTION = 'embeddings.patch_embeddings.projection';
const POSITIONS = 'embeddings.position_embeddings';

interface Plan {
  width: number;
  depth: number;
  /** Patches along a side of the images that the position embeddings were learnt for. */
  grid: number;
}

/** The matrix that resizes an axis as PyTorch's bicubic mode does: a = −0.75, edges repeated, no antialiasing. */
function bicubicMatrix(from: number, to: number): number[][] {
  const kernel = (x: number): number =>
    x < 1 ? (1.25 * x - 2.25) * x * x + 1 : -0.75 * (((x - 5) * x + 8) * x - 4);
  return Array.from({ length: to }, (_, output) => {
    const row = Array<number>(from).fill(0);
    const centre = ((output + 0.5) * from) / to - 0.5;
    for (let tap = Math.floor(centre) - 1; tap <= Math.floor(centre) + 2; tap++) {
      row[Math.min(Math.max(tap, 0), from - 1)] += kernel(Math.abs(tap - centre));
    }
    return row;
  });
}

/** What is added to each token: its position, and for the first the class token too. */
function tokenOffsets(layers: Layers, { width, grid }: Plan, side: number): tf.Tensor {
  const positions = layers.weight(POSITIONS, [1, grid * grid + 1, width], 0);
  const [first, patches] = tf.split(positions, [1, grid * grid], 1);
  const resize = tf.tensor(bicubicMatrix(grid, side));
  const rows = tf.reshape(tf.matMul(resize, tf.reshape(patches, [grid, -1])), [side, grid, width]);
  const classToken = layers.weight('embeddings.cls_token', [1, 1, width], 0);
  return tf.concat([tf.add(first, classToken), tf.reshape(tf.matMul(resize, rows), [1, -1, width])], 1);
}

function linear(layers: Layers, name: string, x: tf.Tensor, units: number): tf.Tensor {
  const weight = layers.weight(`${name}.weight`, [units, x.shape[1] as number], 0);
  return tf.add(tf.matMul(x, weight, false, true), layers.weight(`${name}.bias`, [units], 0));
}

function layerNorm(layers: Layers, name: string, x: tf.Tensor): tf.Tensor {
  const [scale, shift] = ['weight', 'bias'].map((part) =>
    layers.weight(`${name}.${part}`, x.shape.slice(1), 0),
  );
  const centred = tf.sub(x, tf.mean(x, -1, true));
  const deviation = tf.sqrt(tf.add(tf.mean(tf.pow(centred, 2), -1, true), EPSILON));
  return tf.add(tf.mul(tf.div(centred, deviation), scale), shift);
}

function gelu(x: tf.Tensor): tf.Tensor {
  return tf.mul(tf.mul(x, tf.add(tf.erf(tf.div(x, Math.SQRT2)), 1)), 0.5);
}

function attention(
  layers: Layers,
  name: string,
  images: number,
  asking: tf.Tensor,
  all: tf.Tensor,
): tf.Tensor {
  const width = all.shape[1] as number;
  const byHead = (part: string, x: tf.Tensor, order: number[]): tf.Tensor => {
    const projected = linear(layers, `${name}.attention.${part}`, x, width);
    return tf.transpose(tf.reshape(projected, [images, -1, width / HEAD_SIZE, HEAD_SIZE]), order);
  };
  const queries = tf.mul(byHead('query', asking, [0, 2, 1, 3]), HEAD_SIZE ** -0.5);
  const shares = tf.softmax(tf.matMul(queries, byHead('key', all, [0, 2, 3, 1])));
  const mixed = tf.transpose(tf.matMul(shares, byHead('value', all, [0, 2, 1, 3])), [0, 2, 1, 3]);
  return linear(layers, `${name}.output.dense`, tf.reshape(mixed, [-1, width]), width);
}

function patchTokens(layers: Layers, plan: Plan, pixels: tf.Tensor): tf.Tensor {
  const side = (pixels.shape[1] as number) / PATCH;
  const strips = tf.reshape(imagenetColours(pixels), [-1, PATCH, side, PATCH * 3]);
  const patches = tf.reshape(tf.transpose(strips, [0, 2, 1, 3]), [-1, PATCH * PATCH * 3]);
  const filter = layers.weight(`${PROJECTION}.weight`, [PATCH, PATCH, 3, plan.width], 0);
  const projected = tf.matMul(patches, tf.reshape(filter, [-1, plan.width]));
  const tokens = tf.add(projected, layers.weight(`${PROJECTION}.bias`, [plan.width], 0));
  const spaced = tf.pad(tf.reshape(tokens, [-1, side * side, plan.width]), [
    [0, 0],
    [1, 0],
    [0, 0],
  ]);
  return tf.reshape(tf.add(spaced, tokenOffsets(layers, plan, side)), [-1, plan.width]);
}

function embed(layers: Layers, plan: Plan, pixels: tf.Tensor): tf.Tensor {
  const { width, depth } = plan;
  const images = pixels.shape[0];
  const classTokens = (tokens: tf.Tensor): tf.Tensor =>
    tf.slice(tf.reshape(tokens, [images, -1]), [0, 0], [-1, width]);
  let x = patchTokens(layers, plan, pixels);
  for (let index = 0; index < depth; index++) {
    const name = `encoder.layer.${index}`;
    const scaled = (branch: tf.Tensor, scale: string): tf.Tensor =>
      tf.mul(branch, layers.weight(`${name}.${scale}.lambda1`, [width], 1));
    // Nothing reads the last block's patch tokens.
    const wanted = index === depth - 1 ? classTokens : tf.clone;
    const normed = layerNorm(layers, `${name}.norm1`, x);
    const attended = attention(layers, `${name}.attention`, images, wanted(normed), normed);
    x = tf.add(wanted(x), scaled(attended, 'layer_scale1'));
    const hidden = gelu(linear(layers, `${name}.mlp.fc1`, layerNorm(layers, `${name}.norm2`, x), 4 * width));
    x = tf.add(x, scaled(linear(layers, `${name}.mlp.fc2`, hidden, width), 'layer_scale2'));
  }
  return layerNorm(layers, 'layernorm', x);
}

export const backbone: Backbone = {
  hub: {
    repository: 'facebook/dinov2-small',
    revision: 'ed25f3a31f01632728cabb09d1542f84ab7b0056',
    sha256: 'ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1',
  },
  defaultSize: 224,
  sizeStep: PATCH,
  finetunes: false,
  load(weights) {
    const [, tokens, width] = weights.get(POSITIONS).shape;
    let depth = 1;
    while (weights.has(`encoder.layer.${depth}.norm1.weight`)) depth++;
    const plan = { width, depth, grid: Math.round(Math.sqrt(tokens - 1)) };
    return {
      network: { embeddingSize: width, embed: (layers, pixels) => embed(layers, plan, pixels) },
      parameter: (name, shape) =>
        name === `${PROJECTION}.weight` ? filterOf(weights, name, shape) : weights.get(name, shape).data,
    };
  },
};
