// Everything that changes as a run goes on. Randomness is keyed by step, so none of it is in here.
import { createRandom } from '../random.js';
import type { Learner } from './learner.js';
import type { AdamState } from './optimiser.js';
import type { ParameterValues } from './parameters.js';
import type { EpochRecord } from './progress.js';
import { maskedByCandidates } from './validation.js';

export interface RotationVerdict {
  /** The share of held-out turned copies whose turn the rotation head told. */
  accuracy: number;
  informative: boolean;
}

export interface TrainingState {
  /** Steps taken. */
  step: number;
  /** The sum of the losses of this epoch's steps. */
  epochLoss: number;
  history: EpochRecord[];
  /** Absent until the rotation head has been tested. */
  rotation?: RotationVerdict;
  arrays: ParameterValues & AdamState & { memory: Float32Array };
}

export function initialState(
  { layouts, method, classes, settings }: Learner,
  candidates: Uint8Array,
): TrainingState {
  const random = createRandom(settings.seed);
  const zeros = new Float32Array(candidates.length);
  return {
    step: 0,
    epochLoss: 0,
    history: [],
    arrays: {
      weights: layouts.weights.initialise(random),
      statistics: layouts.statistics.initialise(random),
      firstMoment: new Float32Array(layouts.weights.size),
      secondMoment: new Float32Array(layouts.weights.size),
      memory:
        method.initialMemory === 'zero'
          ? zeros
          : maskedByCandidates(zeros, Float32Array.from(candidates), classes),
    },
  };
}
