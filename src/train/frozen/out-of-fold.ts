// The screen over a frozen backbone, and each image's answers from the head that did not learn from it.
import { sum } from 'd3-array';
import { tf } from '../../graph/tf.js';
import type { Answers } from '../../ood/calibrate-file.js';
import {
  type NetworkOutputs,
  partsOf,
  SCREEN_PARTS,
  type Score,
  type ScreenPart,
  standardisedSum,
} from '../../ood/screen.js';
import { scatterRows } from '../../rows.js';
import type { Results } from '../../runtime/session.js';
import { runOnce } from '../export/run-once.js';
import { rowsFeed } from '../feeds.js';
import type { Learner } from '../learner.js';
import { fitBlankness } from './blankness.js';
import type { CrossFit, Head } from './cross-fit.js';

/** A class's offset counts this many images of score zero beside its own. */
const OFFSET_PRIOR_IMAGES = 5;

function partFor(name: ScreenPart, head: Head): Score {
  const score = SCREEN_PARTS[name](head);
  return name === 'pe' ? (outputs) => tf.div(score(outputs), head.typicalEnergy) : score;
}

/** The embedding stays the backbone's own: an adapter learns to ignore much of what makes an image foreign. */
export function headOutputs(
  learner: Learner,
  { parameters }: Head,
  embedding: tf.Tensor,
): NetworkOutputs & { embedding: tf.Tensor } {
  const { logits } = learner.infer(
    tf.tensor(parameters.weights),
    tf.tensor(parameters.statistics),
    embedding,
  );
  return { logits, embedding, profile: embedding };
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

/** Each class's mean score among `rows`, drawn towards zero. Rows count by their probabilities. */
function classOffsets({ probabilities, scores }: Answers, rows: number[]): number[] {
  const classes = probabilities.length / scores.length;
  return Array.from({ length: classes }, (_, label) => {
    const share = (row: number): number => probabilities[row * classes + label];
    return sum(rows, (row) => share(row) * scores[row]) / (sum(rows, share) + OFFSET_PRIOR_IMAGES);
  });
}

/**
 * Gives the screen of any head. Each part is standardised on its out-of-fold values. A rare class is learnt
 * less well and would get most of the false alarms, so the sum is then centred for each class.
 */
export async function fitCrossScreen(
  fitted: CrossFit,
  images: number[],
  features: Float32Array,
  synthetic: Float32Array,
): Promise<(head: Head) => Score> {
  const names = partsOf(fitted.learner.settings.score);
  const values = await outOfFold(fitted, images, features, (outputs, head) =>
    Object.fromEntries(names.map((name) => [name, partFor(name, head)(outputs)])),
  );
  const sumOf = (head: Head): Score =>
    standardisedSum(
      names.map((name) => partFor(name, head)),
      names.map((name) => values[name]),
    );
  const sums = await answersOutOfFold(fitted, sumOf, images, features);
  const blankness =
    names.includes('distance') && synthetic.length > 0
      ? await fitBlankness(features, synthetic, fitted.learner.network.embeddingSize)
      : undefined;
  return (head) => {
    const learnt = [...images.keys()].filter((row) => !head.heldOut.has(images[row]));
    const offsets = classOffsets(sums, learnt);
    return (outputs) => {
      const centred = tf.sub(sumOf(head)(outputs), tf.sum(tf.mul(tf.softmax(outputs.logits), offsets), 1));
      return blankness ? tf.add(centred, blankness(outputs)) : centred;
    };
  };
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
