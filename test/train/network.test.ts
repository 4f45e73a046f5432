import { expect, test } from 'vitest';
import { channelBlock } from '../../src/graph/channel-block.js';
import { trace } from '../../src/graph/tracer.js';
import { createRandom } from '../../src/random.js';
import { imageExamples } from '../../src/train/examples.js';
import { parameterFeeds, scalarFeeds } from '../../src/train/feeds.js';
import { Learner } from '../../src/train/learner.js';
import { METHODS } from '../../src/train/methods/index.js';
import { NETWORKS } from '../../src/train/networks/index.js';
import { standardResnet } from '../../src/train/networks/resnet.js';
import { adamStep, RATE_SCHEDULES } from '../../src/train/optimiser.js';
import { ParameterLayout } from '../../src/train/parameters.js';
import { withRecipe } from '../../src/train/settings.js';
import { expectClose, runGraph } from '../graph/compare.js';
import { feedOf, reference, waves } from './reference.js';

function learnerOf(network, classes, size) {
  const settings = withRecipe({
    method: 'proden',
    channels: 3,
    batchSize: 6,
    shards: 1,
    epochs: 1,
    syntheticWeight: 0,
  });
  return new Learner(
    network,
    METHODS.proden(settings),
    imageExamples(undefined, { ...settings, size }),
    classes,
    settings,
  );
}

test.each([...new Set([1, await channelBlock()])])(
  'a ResNet step matches PyTorch with channel blocks of %i',
  async (block) => {
    const learner = learnerOf(standardResnet(16, [1, 1]), 5, 7);
    const weights = new Float32Array(learner.layouts.weights.size);
    for (const [index, [name, { shape, offset }]] of [...learner.layouts.weights.slots].entries()) {
      weights.set(
        waves(shape, index).map((value) => value / 4 + Number(name.endsWith('gamma'))),
        offset,
      );
    }
    const statistics = new Float32Array(learner.layouts.statistics.initialise(createRandom()));
    const images = {
      data: Uint8Array.from(waves([6, 7, 7, 3], 99), (value) => value * 127 + 128),
      dims: [6, 7, 7, 3],
    };
    const step = await runGraph(trace(learner.stepProgram(learner.method.stages[0]), { block }), {
      ...parameterFeeds({ weights, statistics }),
      ...scalarFeeds({ momentum: 1 }),
      view0: images,
      candidates: feedOf(reference.candidates),
      memory: feedOf(reference.confidence),
    });
    const expected = reference.network;
    expectClose(step.loss, [expected.loss], 'loss');
    expectClose(
      step.gradient.filter((_, index) => index % 11 === 0),
      expected.everyEleventhGradient,
      'gradient',
    );
    expectClose(step.nextStatistics, expected.moments, 'moments');

    // With this batch's moments as its running statistics, inference must repeat the training pass.
    const feeds = { ...parameterFeeds({ weights, statistics: step.nextStatistics }), examples: images };
    expectClose(
      (await runGraph(trace(learner.inferenceProgram(6), { block }), feeds)).logits,
      expected.logits,
      'logits',
    );
  },
);

test.each([
  ['resnet20', 10, 32, 272_474],
  ['resnet18', 1000, 224, 11_689_512],
  ['resnet34', 1000, 224, 21_797_672],
])('%s has the published number of parameters', (name, classes, size, count) => {
  expect(learnerOf(NETWORKS[name], classes, size).layouts.weights.size).toBe(count);
});

test.each([
  ['adam', false],
  ['adamW', true],
])('%s matches PyTorch', (name, decoupledDecay) => {
  const layout = new ParameterLayout();
  layout.declare('matrix', [2, 3], 0);
  layout.declare('bias', [3], 0);
  const weights = Float32Array.of(...waves([6], 1), ...waves([3], 2));
  const state = { weights, firstMoment: new Float32Array(9), secondMoment: new Float32Array(9) };
  for (const step of [1, 2, 3]) {
    adamStep(state, waves([9], 10 + step), layout, { step, rate: 0.1, weightDecay: 0.05, decoupledDecay });
  }
  expectClose(weights, reference[name], name, 1e-6);
});

test('the rate follows its schedule', () => {
  expectClose([0, 0.15, 0.575, 1].map(RATE_SCHEDULES['one-cycle']), [0.04, 1, 0.5, 0]);
  expectClose(
    [99, 100.5, 199, 200.5].map((epoch) => RATE_SCHEDULES.steps(epoch / 300)),
    [1, 0.8, 0.8, 0.64],
  );
  expectClose([0, 1 / 3, 1].map(RATE_SCHEDULES.cosine), [1, 0.75, 0]);
});
