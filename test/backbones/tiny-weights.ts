// Tiny random networks under the makers' tensor names.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sizeOf } from '../../src/graph/graph.js';
import { createRandom, randomNormal } from '../../src/random.js';
import { encodeSafetensors } from '../../src/safetensors.js';
import { newFolder } from '../data/helpers.js';

function folderWith(shapes, seed) {
  const random = createRandom(seed);
  const draw = (name, shape) => {
    if (/running_var|lambda1/.test(name) || (shape.length === 1 && name.endsWith('weight')))
      return 0.75 + 0.5 * random();
    const fanIn = shape.length > 1 && name.endsWith('weight') ? sizeOf(shape.slice(1)) : 100;
    return randomNormal(random) / Math.sqrt(fanIn);
  };
  const tensors = Object.entries(shapes).map(([name, shape]) => [
    name,
    { shape, data: Float32Array.from({ length: sizeOf(shape) }, () => draw(name, shape)) },
  ]);
  const folder = join(newFolder(), 'weights');
  mkdirSync(folder);
  writeFileSync(
    join(folder, 'model.safetensors'),
    encodeSafetensors({ tensors: Object.fromEntries(tensors), metadata: {} }),
  );
  return folder;
}

export function tinyDinov2(seed = 1, width = 64) {
  const shapes = {
    'embeddings.cls_token': [1, 1, width],
    'embeddings.position_embeddings': [1, 10, width],
  };
  const layer = (name, ...shape) =>
    Object.assign(shapes, { [`${name}.weight`]: shape, [`${name}.bias`]: [shape[0]] });
  layer('embeddings.patch_embeddings.projection', width, 3, 14, 14);
  layer('layernorm', width);
  for (const block of ['encoder.layer.0', 'encoder.layer.1']) {
    for (const part of ['attention.query', 'attention.key', 'attention.value', 'output.dense'])
      layer(`${block}.attention.${part}`, width, width);
    layer(`${block}.mlp.fc1`, 4 * width, width);
    layer(`${block}.mlp.fc2`, width, 4 * width);
    for (const half of [1, 2]) {
      layer(`${block}.norm${half}`, width);
      shapes[`${block}.layer_scale${half}.lambda1`] = [width];
    }
  }
  return folderWith(shapes, seed);
}

export function tinyResnet(filters = 4) {
  const shapes = {};
  const convolution = (name, norm, outputs, inputs, size) => {
    shapes[`${name}.weight`] = [outputs, inputs, size, size];
    for (const part of ['weight', 'bias', 'running_mean', 'running_var'])
      shapes[`${norm}.${part}`] = [outputs];
  };
  convolution('conv1', 'bn1', filters, 3, 7);
  for (let stage = 0; stage < 4; stage++) {
    for (const block of [0, 1]) {
      const [name, outputs] = [`layer${stage + 1}.${block}`, filters << stage];
      const inputs = stage > 0 && block === 0 ? outputs / 2 : outputs;
      convolution(`${name}.conv1`, `${name}.bn1`, outputs, inputs, 3);
      convolution(`${name}.conv2`, `${name}.bn2`, outputs, outputs, 3);
      if (inputs < outputs) convolution(`${name}.downsample.0`, `${name}.downsample.1`, outputs, inputs, 1);
    }
  }
  return folderWith(shapes, 1);
}
