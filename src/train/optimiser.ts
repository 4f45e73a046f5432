// Adam and AdamW over the flat weights, and the learning-rate schedules.
import { sizeOf } from '../graph/graph.js';
import type { ParameterLayout } from './parameters.js';
import type { Settings } from './settings.js';

const FIRST_DECAY = 0.9;
const SECOND_DECAY = 0.999;
const EPSILON = 1e-8;
const WARM_UP = 0.15;

export interface AdamState {
  weights: Float32Array;
  firstMoment: Float32Array;
  secondMoment: Float32Array;
}

/** Each gives the share of the peak rate when `done`, from 0 to 1, of the steps have been taken. */
export const RATE_SCHEDULES: Record<Settings['rateSchedule'], (done: number) => number> = {
  'one-cycle': (done) => Math.min(0.04 + (0.96 * done) / WARM_UP, (1 - done) / (1 - WARM_UP)),
  // D²CNN's cuts at epochs 100 and 200 of 300.
  steps: (done) => 1.25 ** -Math.floor(3 * done),
  cosine: (done) => (1 + Math.cos(Math.PI * done)) / 2,
};

/** Takes step number `step`, counted from 1. Only matrices and filters decay. */
export function adamStep(
  { weights, firstMoment, secondMoment }: AdamState,
  gradient: Float32Array,
  layout: ParameterLayout,
  {
    step,
    rate,
    weightDecay,
    decoupledDecay,
  }: { step: number; rate: number } & Pick<Settings, 'weightDecay' | 'decoupledDecay'>,
): void {
  const stride = rate / (1 - FIRST_DECAY ** step);
  const secondCorrection = 1 / (1 - SECOND_DECAY ** step);
  for (const { shape, offset } of layout.slots.values()) {
    const decay = shape.length > 1 ? weightDecay : 0;
    const [penalty, shrink] = decoupledDecay ? [0, 1 - rate * decay] : [decay, 1];
    for (let index = offset, end = offset + sizeOf(shape); index < end; index++) {
      const slope = gradient[index] + penalty * weights[index];
      const first = FIRST_DECAY * firstMoment[index] + (1 - FIRST_DECAY) * slope;
      const second = SECOND_DECAY * secondMoment[index] + (1 - SECOND_DECAY) * slope * slope;
      firstMoment[index] = first;
      secondMoment[index] = second;
      weights[index] =
        shrink * weights[index] - (stride * first) / (Math.sqrt(second * secondCorrection) + EPSILON);
    }
  }
}
