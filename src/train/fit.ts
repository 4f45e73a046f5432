// Runs the loop to its end, with validation, progress and checkpoints between steps.
import { gatherRows } from '../rows.js';
import { type Course, stepsPerEpoch, trainSteps } from './loop.js';
import type { Predictor } from './predictor.js';
import type { EpochRecord, TrainingProgress } from './progress.js';
import { describeRotation, isRotationTestDue, testRotation } from './rotation.js';
import type { TrainingState } from './state.js';
import { validate } from './validation.js';

const VALIDATED_EACH_EPOCH = 1000;
const CHECKPOINT_SECONDS = 30;

export interface FitOptions {
  predictor: Predictor;
  heldOut: number[];
  save?(): Promise<void>;
  checkpointSeconds?: number;
  log?: (message: string) => void;
  onProgress?: (progress: TrainingProgress) => void;
}

export async function fit(course: Course, state: TrainingState, options: FitOptions): Promise<void> {
  const { classes, settings } = course.learner;
  const validated = options.heldOut.slice(0, VALIDATED_EACH_EPOCH);
  const epochSteps = stepsPerEpoch(course);
  const steps = epochSteps * settings.epochs;
  const first = { step: state.step, time: performance.now() };
  let savedAt = first.time;
  for await (const _ of trainSteps(course, state)) {
    if (isRotationTestDue(course.learner, state, steps)) {
      state.rotation = await testRotation(course.learner, state, options.predictor, options.heldOut);
      options.log?.(describeRotation(state.rotation));
    }
    let record: EpochRecord | undefined;
    if (state.step % epochSteps === 0 && validated.length > 0) {
      const { probabilities } = await options.predictor.predict(state.arrays, validated);
      const figures = validate(probabilities, gatherRows(course.candidates, classes, validated), classes);
      record = { loss: state.epochLoss / epochSteps, ...figures };
      state.history.push(record);
      state.epochLoss = 0;
    }
    if (
      state.step === steps ||
      performance.now() - savedAt >= 1000 * (options.checkpointSeconds ?? CHECKPOINT_SECONDS)
    ) {
      await options.save?.();
      savedAt = performance.now();
    }
    const stepSeconds = (performance.now() - first.time) / 1000 / (state.step - first.step);
    options.onProgress?.({
      step: state.step,
      steps,
      epoch: Math.ceil(state.step / epochSteps),
      epochs: settings.epochs,
      imagesPerSecond: settings.batchSize / stepSeconds,
      secondsLeft: (steps - state.step) * stepSeconds,
      record,
    });
  }
}
