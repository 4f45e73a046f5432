// Small, learnable images: each class is a bright bar in its own place, over a ground that is darker at the top.
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { encodePng } from '../../src/image/encode.js';
import { createRandom, randomInteger } from '../../src/random.js';
import { imageExamples } from '../../src/train/examples.js';
import { Learner } from '../../src/train/learner.js';
import { trainSteps } from '../../src/train/loop.js';
import { METHODS } from '../../src/train/methods/index.js';
import { checkSettings, withRecipe } from '../../src/train/settings.js';
import { initialState } from '../../src/train/state.js';

export const TOY_CLASSES = ['band', 'dot', 'frame', 'post'];

const SHAPES = [
  (_x, y) => Math.abs(y) < 0.15,
  (x, y) => Math.hypot(x, y) < 0.22,
  (x, y) => Math.abs(Math.max(Math.abs(x), Math.abs(y)) - 0.3) < 0.07,
  (x) => Math.abs(x) < 0.15,
];

export function toyImage(label, random, side = 12) {
  const data = Uint8Array.from({ length: side * side }, (_, pixel) => {
    const [x, y] = [pixel % side, Math.floor(pixel / side)].map((position) => (position + 0.5) / side - 0.5);
    return (SHAPES[label](x, y) ? 190 : 50 + 90 * y) + 60 * random();
  });
  return { data, width: side, height: side, channels: 1 as const };
}

/** Each image has its true label and one false one as candidates. */
export function toyExamples(count, side = 12, seed = 1) {
  const random = createRandom(seed);
  return Array.from({ length: count }, (_, index) => {
    const label = index % 4;
    const candidates = [label, (label + 1 + randomInteger(random, 3)) % 4].sort();
    return {
      name: `${String(index).padStart(4, '0')}.png`,
      label,
      candidates,
      image: toyImage(label, random, side),
    };
  });
}

export async function writeToySet(count) {
  const root = mkdtempSync(join(tmpdir(), 'oodscreen-toy-'));
  const [images, labels] = [join(root, 'images'), join(root, 'labels.csv')];
  const examples = toyExamples(count);
  mkdirSync(images);
  for (const { name, image } of examples) writeFileSync(join(images, name), await encodePng(image));
  const rows = examples.map(
    ({ name, candidates }) => `${name},${candidates.map((label) => TOY_CLASSES[label]).join('|')}`,
  );
  writeFileSync(labels, ['image,labels', ...rows].join('\n'));
  return { root, images, labels, examples };
}

/** Trains in memory, and returns the loss of each step with the final state. */
export async function lossCurve(engine, network, given, count = 48) {
  const settings = checkSettings({
    size: 12,
    channels: 1,
    epochs: 2,
    shards: 2,
    ...withRecipe({ batchSize: 12, ...given }),
  });
  const examples = toyExamples(count, settings.size);
  const candidates = Uint8Array.from(
    examples.flatMap((example) => TOY_CLASSES.map((_, label) => example.candidates.includes(label))),
  );
  const source = imageExamples((index) => examples[index].image.data, settings);
  const learner = new Learner(network, METHODS[settings.method](settings), source, 4, settings);
  const state = initialState(learner, candidates);
  const losses = [];
  for await (const _ of trainSteps({ learner, engine, candidates, indices: [...examples.keys()] }, state)) {
    losses.push(state.epochLoss);
    state.epochLoss = 0;
  }
  return { losses, state, examples, learner };
}
