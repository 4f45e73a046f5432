// What a run tells its caller. These types are public, so they must not lead to TensorFlow.js's.
import type { Validation } from './validation.js';

export interface EpochRecord extends Validation {
  loss: number;
}

export interface TrainingProgress {
  step: number;
  steps: number;
  epoch: number;
  epochs: number;
  imagesPerSecond: number;
  secondsLeft: number;
  /** Present on an epoch's last step. */
  record?: EpochRecord;
}
