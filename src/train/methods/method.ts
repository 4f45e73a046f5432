// What a partial-label method provides. In every method z is the logits, p = softmax(z), S the 0/1 candidates.
import type { tf } from '../../graph/tf.js';
import type { Random } from '../../random.js';
import type { View } from '../examples.js';
import type { Layers } from '../networks/layers.js';
import type { Settings } from '../settings.js';

export interface StepContext {
  layers: Layers;
  /** One batch for each of the stage's views. */
  views: tf.Tensor[];
  /** Runs the batches through the network together. Call it once. */
  embed(batches: tf.Tensor[]): tf.Tensor[];
  classify(embedding: tf.Tensor): tf.Tensor;
  candidates: tf.Tensor;
  /** Each image's row of the method's memory, one value a class. */
  memory: tf.Tensor;
  /** This step's values of `Stage.schedule`, as scalars. */
  schedule: Record<string, tf.Tensor>;
}

/** A run of epochs with one loss. */
export interface Stage {
  epochs: number;
  views: View[];
  /** `done` rises from 0 to 1 over the stage. */
  schedule?(done: number, random: Random): Record<string, number>;
  /** Takes over, with the same parameters, if the images turn out to have no natural way up. */
  withoutRotation?: Stage;
  /** The loss, and each image's next row of memory. */
  step(context: StepContext): { loss: tf.Tensor; memory: tf.Tensor };
}

/** An image's label confidence C is its row of memory, masked by S and renormalised. */
export interface Method {
  /** Memory starts uniform over the candidates, or at zero. */
  initialMemory: 'uniform' | 'zero';
  stages: Stage[];
}

export type MethodFactory = (settings: Settings) => Method;

/** A method with one stage and one view, whose step needs only the logits. */
export function singleViewMethod(
  { epochs, augmentation }: Settings,
  step: (logits: tf.Tensor, context: StepContext) => ReturnType<Stage['step']>,
  {
    initialMemory = 'uniform',
    schedule,
  }: Partial<Pick<Method, 'initialMemory'> & Pick<Stage, 'schedule'>> = {},
): Method {
  const stage: Stage = {
    epochs,
    views: [{ augmentation }],
    schedule,
    step: (context) => step(context.classify(context.embed(context.views)[0]), context),
  };
  return { initialMemory, stages: [stage] };
}
