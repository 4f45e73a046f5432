// The screen over a frozen backbone, and each image's answers from the head that did not learn from it.
import { tf } from '../../graph/tf.js';
import { classDistance } from '../../ood/class-distance.js';
import { partialEnergy, pooled } from '../../ood/partial-energy.js';
import type { NetworkOutputs, Score } from '../../ood/screen.js';
import { meanAndDeviation, scatterRows } from '../../rows.js';
import type { Results } from '../../runtime/session.js';
import { runOnce } from '../export/run-once.js';
import { rowsFeed } from '../feeds.js';
import type { Learner } from '../learner.js';
import type { CrossFit, Head } from './cross-fit.js';

export interface Answers {
  probabilities: Float32Array;
  scores: Float32Array;
}

const PARTS: Record<string, (head: Head) => Score> = {
  pe:
    ({ labelConfidence }) =>
    ({ logits }) =>
      partialEnergy(logits, pooled(labelConfidence)),
  distance:
    ({ gaussians }) =>
    ({ embedding }) =>
      classDistance(embedding, gaussians),
};

/** The embedding stays the backbone's own: an adapter learns to ignore much of what makes an image foreign. */
export function headOutputs(learner: Learner, { parameters }: Head, embedding: tf.Tensor): NetworkOutputs {
  const { logits } = learner.infer(
    tf.tensor(parameters.weights),
    tf.tensor(parameters.statistics),
    embedding,
  );
  return { logits, embedding };
}

/** Runs `compute` on each of `images` with the head that held it out. `features` has a row for each. */
async function outOfFold(
  { learner, folds }: CrossFit,
  images: number[],
  features: Float32Array,
  compute: (outputs: NetworkOutputs, head: Head) => Record<string, tf.Tensor>,
): Promise<Results> {
  const joined: Results = {};
  for (const head of folds) {
    const rows = [...images.keys()].filter((row) => head.heldOut.has(images[row]));
    const feeds = { features: rowsFeed(features, learner.network.embeddingSize, rows) };
    const results = await runOnce(feeds, (inputs) =>
      compute(headOutputs(learner, head, inputs.features), head),
    );
    for (const [name, values] of Object.entries(results)) {
      const width = values.length / rows.length;
      joined[name] ??= new Float32Array(images.length * width);
      scatterRows(joined[name], width, rows, values);
    }
  }
  return joined;
}

/** Standardises each part of the screen on its out-of-fold values, and gives the screen of any head. */
export async function fitCrossScreen(
  fitted: CrossFit,
  images: number[],
  features: Float32Array,
): Promise<(head: Head) => Score> {
  const names = fitted.learner.settings.score.split('+');
  const values = await outOfFold(fitted, images, features, (outputs, head) =>
    Object.fromEntries(names.map((name) => [name, PARTS[name](head)(outputs)])),
  );
  const scales = names.map((name) => ({ name, ...meanAndDeviation(values[name]) }));
  return (head) => (outputs) =>
    scales
      .map(({ name, mean, deviation }) =>
        tf.div(tf.sub(PARTS[name](head)(outputs), mean), Math.max(deviation, 1e-6)),
      )
      .reduce((sum, part) => tf.add(sum, part));
}

export async function answersOutOfFold(
  fitted: CrossFit,
  screenOf: (head: Head) => Score,
  images: number[],
  features: Float32Array,
): Promise<Answers> {
  const { probabilities, scores } = await outOfFold(fitted, images, features, (outputs, head) => ({
    probabilities: tf.softmax(outputs.logits),
    scores: screenOf(head)(outputs),
  }));
  return { probabilities, scores };
}
