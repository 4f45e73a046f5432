// PaPi (Xia et al., 2023): cross-entropy against moving targets, which are the memory, plus a KL term that
// aligns the prototype similarities of mixed-up views with those targets.
import { atLargest, crossEntropy, movingAverage, sumRows, unitRows } from '../../graph/row-maths.js';
import { detached, tf } from '../../graph/tf.js';
import type { Random } from '../../random.js';
import { dense, type Layers, relu } from '../networks/layers.js';
import type { MethodFactory, Stage } from './method.js';
import { amongCandidates } from './proden.js';

const PROJECTION_SIZE = 128;
const TEMPERATURE = 0.3;
const RAMP_SHARE = 0.1;

/** Beta(8, 8) is the median of fifteen uniform draws. */
function mixingShare(random: Random): number {
  return Float64Array.from({ length: 15 }, random).sort()[7];
}

function project(layers: Layers, embedding: tf.Tensor): tf.Tensor {
  const hidden = relu(dense(layers, 'projection/hidden', embedding, embedding.shape[1] as number));
  return unitRows(dense(layers, 'projection/output', hidden, PROJECTION_SIZE));
}

/** Each prototype moves towards the mean projection of its class, by `momentum` for each member. */
function nextPrototypes(
  prototypes: tf.Tensor,
  members: tf.Tensor,
  projections: tf.Tensor,
  momentum: tf.Tensor,
): tf.Tensor {
  const byClass = tf.transpose(members);
  const counts = sumRows(byClass);
  const means = tf.div(tf.matMul(byClass, projections), tf.maximum(counts, 1));
  return unitRows(movingAverage(prototypes, means, tf.pow(momentum, counts)));
}

const step: Stage['step'] = ({ layers, views, embed, classify, candidates, memory, schedule }) => {
  const mix = (x: tf.Tensor): tf.Tensor => movingAverage(x, tf.reverse(x, 0), schedule.mixing);
  const [weak, ...mixed] = embed([views[0], ...views.map(mix)]);
  const logits = classify(weak);
  const guess = amongCandidates(logits, candidates);
  const targets = movingAverage(memory, guess, schedule.targetMomentum);

  const prototypes = layers.statistic('prototypes', [logits.shape[1] as number, PROJECTION_SIZE], 0);
  layers.training?.update(
    'prototypes',
    detached(() =>
      nextPrototypes(prototypes, atLargest(guess), project(layers, weak), schedule.prototypeMomentum),
    ),
  );
  const negativeEntropy = tf.mean(sumRows(tf.mul(targets, tf.log(tf.add(targets, 1e-30)))));
  const [first, second] = mixed.map((embedding) => {
    const similarities = tf.div(tf.matMul(project(layers, embedding), prototypes, false, true), TEMPERATURE);
    return tf.add(crossEntropy(mix(targets), similarities), negativeEntropy);
  });
  const alignment = tf.mul(tf.add(first, second), schedule.alignmentWeight);
  return { loss: tf.add(crossEntropy(targets, logits), alignment), memory: targets };
};

export const papi: MethodFactory = ({ epochs }) => ({
  initialMemory: 'uniform',
  stages: [
    {
      epochs,
      views: [{ augmentation: 'weak' }, { augmentation: 'strong' }],
      schedule: (done, random) => ({
        targetMomentum: 0.95 - 0.15 * done,
        prototypeMomentum: 0.9 - 0.4 * done,
        alignmentWeight: Math.min(done / RAMP_SHARE, 1),
        mixing: mixingShare(random),
      }),
      step,
    },
  ],
});
