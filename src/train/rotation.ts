// Finds out whether the images have a natural way up. Top-down photos, cells and aerial views have none: the
// rotation head can then only memorise, and turned copies, which are as familiar as any, must keep their class.
import { tf } from '../graph/tf.js';
import { percent } from '../percent.js';
import { turnableAmong } from './examples.js';
import type { Learner } from './learner.js';
import { guessTurns, ROTATIONS } from './methods/ssfe.js';
import { layersOver } from './parameters.js';
import type { Predictor } from './predictor.js';
import type { RotationVerdict, TrainingState } from './state.js';

const CHANCE = 1 / ROTATIONS;
/** The test comes after this share of the steps, but not before the head has had the time to learn. */
const SHARE_OF_STEPS = 0.15;
const [EARLIEST_STEP, LATEST_STEP] = [100, 1000];
const MOST_IMAGES = 250;
const LEAST_LEAD = 0.05;

export function isRotationTestDue({ method }: Learner, state: TrainingState, steps: number): boolean {
  const due = Math.min(Math.max(SHARE_OF_STEPS * steps, EARLIEST_STEP), LATEST_STEP);
  const open = !state.rotation && method.stages.some((stage) => stage.withoutRotation);
  return open && state.step >= due && state.step < steps;
}

/** Rotation is informative if the head beats chance on held-out images by three standard errors. */
export async function testRotation(
  { examples, layouts }: Learner,
  { arrays }: TrainingState,
  predictor: Predictor,
  heldOut: number[],
): Promise<RotationVerdict> {
  const images = turnableAmong(examples, heldOut).slice(0, MOST_IMAGES);
  let right = 0;
  for (let turns = 0; turns < ROTATIONS; turns++) {
    const { embedding } = await predictor.predict(arrays, images, turns);
    const guesses = tf.tidy(() => {
      const layers = layersOver(layouts.weights.unpack(tf.tensor(arrays.weights)), new Map());
      return guessTurns(layers, tf.reshape(embedding, [images.length, -1])).dataSync();
    });
    right += guesses.filter((guess) => guess === turns).length;
  }
  const copies = ROTATIONS * images.length;
  const lead = Math.max(3 * Math.sqrt((CHANCE * (1 - CHANCE)) / copies), LEAST_LEAD);
  return { accuracy: right / copies, informative: right / copies > CHANCE + lead };
}

export function describeRotation({ accuracy, informative }: RotationVerdict): string {
  const found = `The turn of a held-out image is told ${percent(accuracy)} of the time, where chance is ${percent(CHANCE)}.`;
  return informative
    ? `${found} The rotation losses stay on.`
    : `${found} These images seem to have no natural way up, so training goes on without the rotation losses.`;
}
