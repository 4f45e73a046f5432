import { expect, test } from 'vitest';
import { tf } from '../../src/graph/tf.js';
import { trace } from '../../src/graph/tracer.js';
import { createRandom } from '../../src/random.js';
import { meanAndDeviation } from '../../src/rows.js';
import { METHODS } from '../../src/train/methods/index.js';
import { withRecipe } from '../../src/train/settings.js';
import { expectClose, runGraph } from '../graph/compare.js';
import { feedOf, reference, waves } from './reference.js';

const stagesOf = (settings) => METHODS[settings.method](withRecipe({ epochs: 10, ...settings })).stages;

/** Runs a stage's step as a traced graph, on a network that passes its inputs through. */
function runStep(stage, { memory = reference.confidence, schedule = {}, turned = 6, logitScale = 1 }) {
  const views = stage.views.map(({ turns }, index) =>
    feedOf(reference.views[index].slice(0, turns ? turned : 6)),
  );
  const feeds = { candidates: feedOf(reference.candidates), memory: feedOf(memory), ...views };
  const run = (inputs) => {
    const outputs = {};
    const layers = {
      weight: (_name, shape) => tf.tensor(waves(shape, 1), shape),
      statistic: (_name, shape) => tf.div(tf.tensor(waves(shape, 1), shape), 8),
      training: {
        update: (name, value) =>
          Object.assign(outputs, { [name]: tf.keep(tf.slice(value, [0, 0], [-1, 4])) }),
      },
    };
    const { value, grads } = tf.valueAndGrads((...batches) => {
      const { loss, memory: next } = stage.step({
        ...inputs,
        layers,
        views: batches,
        embed: (all) => all,
        classify: (embedding) => tf.mul(tf.matMul(embedding, reference.head), logitScale),
        schedule: Object.fromEntries(
          Object.entries(schedule).map(([name, number]) => [name, tf.scalar(number)]),
        ),
      });
      outputs.nextMemory = tf.keep(tf.clone(next));
      return loss;
    })(views.map((_, index) => inputs[index]));
    const padded = grads.map((grad) =>
      tf.pad(grad, [
        [0, 6 - grad.shape[0]],
        [0, 0],
      ]),
    );
    return { ...outputs, loss: value, gradients: tf.concat(padded) };
  };
  const inputs = Object.fromEntries(Object.entries(feeds).map(([name, { dims }]) => [name, { shape: dims }]));
  return runGraph(trace({ inputs, run }), feeds);
}

const d2cnn = { method: 'd2cnn', entropyWeight: 0.3 };
const papiSchedule = { mixing: 0.4, targetMomentum: 0.9, prototypeMomentum: 0.7, alignmentWeight: 0.5 };

test.each([
  ['d2cnnFirstEpoch', d2cnn, { schedule: { temporalWeight: 2 } }],
  ['d2cnn', d2cnn, { schedule: { temporalWeight: 2 } }],
  ['d2cnnHugeLogits', d2cnn, { schedule: { temporalWeight: 2 }, logitScale: 200 }],
  ['proden', { method: 'proden' }, {}],
  ['proden', { method: 'plood', ssfe: false }, {}],
  ['dcnn', { method: 'dcnn' }, {}],
  ['cavl', { method: 'cavl' }, {}],
  ['ploodPaperSsfe', { method: 'plood', recipe: 'paper' }, {}],
  ['ploodPaperFineTune', { method: 'plood', recipe: 'paper' }, { stage: 1 }],
  ['ploodPaperFineTune', { method: 'plood', recipe: 'paper', ssfe: false }, {}],
  ['plood', { method: 'plood', rotatedWeight: 0.7 }, { turned: 2 }],
  ['papi', { method: 'papi' }, { schedule: papiSchedule }],
])('the loss, gradient and update of %s match PyTorch with %j', async (name, settings, options) => {
  const expected = reference[name];
  const actual = await runStep(stagesOf(settings)[options.stage ?? 0], {
    ...options,
    memory: expected.before,
  });
  expectClose(actual.loss, [expected.loss], 'loss');
  expectClose(actual.gradients, expected.gradients, 'gradients');
  expectClose(actual.nextMemory, expected.memory, 'memory');
  if (expected.prototypes) expectClose(actual.prototypes, expected.prototypes, 'prototypes');
});

test("D²CNN's T rises to T_max over two thirds of training, or stays there", () => {
  const weights = (settings) => {
    const [{ schedule }] = stagesOf({ method: 'd2cnn', temporalWeight: 100, ...settings });
    return [0, 1 / 3, 2 / 3, 0.9].map((done) => schedule(done).temporalWeight);
  };
  expectClose(weights({}), [0.673795, 28.65048, 100, 100], 'ramp', 1e-6);
  expect(weights({ temporalRamp: false })).toEqual([100, 100, 100, 100]);
});

test("PaPi's mixing share has the moments of Beta(8, 8)", () => {
  const [{ schedule }] = stagesOf({ method: 'papi' });
  const random = createRandom(1);
  const { mean, deviation } = meanAndDeviation(
    Array.from({ length: 5000 }, () => schedule(0, random).mixing),
  );
  expect(mean).toBeCloseTo(0.5, 2);
  expect(deviation).toBeCloseTo(Math.sqrt(1 / 68), 2);
});

test("the paper's PLOOD shares its epochs between SSFE and fine-tuning", () => {
  const epochsOf = (epochs) =>
    stagesOf({ method: 'plood', recipe: 'paper', epochs }).map((stage) => stage.epochs);
  expect([1, 4, 100].map(epochsOf)).toEqual([[1], [1, 3], [10, 90]]);
});
