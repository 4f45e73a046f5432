// The training loop: batches, shards and updates. The caller validates, reports and saves between steps.
import { UserError } from '../errors.js';
import { createRandom, randomInteger, shuffled } from '../random.js';
import { scatterRows } from '../rows.js';
import type { Feeds, Results } from '../runtime/session.js';
import type { Engine } from './engines/engine.js';
import { turnableAmong } from './examples.js';
import { parameterFeeds, rowsFeed, scalarFeeds, viewFeeds } from './feeds.js';
import type { Learner } from './learner.js';
import type { Stage } from './methods/method.js';
import { adamStep, RATE_SCHEDULES } from './optimiser.js';
import type { TrainingState } from './state.js';

const STATISTICS_MOMENTUM = 0.1;
// Keys that keep the random streams of one seed apart.
const [ORDER_STREAM, STEP_STREAM] = [1, 2];

export interface Course {
  learner: Learner;
  engine: Engine;
  /** One row for every example. */
  candidates: Uint8Array;
  /** The examples to learn from. */
  indices: number[];
}

interface Shard {
  indices: number[];
  feeds: Feeds;
}

export function stepsPerEpoch({ indices, learner }: Course): number {
  return Math.ceil(indices.length / learner.settings.batchSize);
}

/** The shards of each step from `first` up to `end`, in a stage that began at step `start`. */
function* batches(
  course: Course,
  stage: Stage,
  start: number,
  first: number,
  end: number,
): Generator<Shard[], undefined> {
  const { learner, candidates } = course;
  const { seed, shards, batchSize } = learner.settings;
  const epochSteps = stepsPerEpoch(course);
  // Where only a sample can be seen turned, it fills the rows that turned views take.
  const sample = learner.examples.turnable ? turnableAmong(learner.examples, course.indices) : [];
  const turnedRows = Math.max(...stage.views.map((view) => (view.turns ? learner.viewSize(view) : 0)));
  let order: number[] = [];
  for (let step = first; step < end; step++) {
    const epoch = Math.floor(step / epochSteps);
    if (step === first || step % epochSteps === 0)
      order = shuffled(course.indices, createRandom(seed, ORDER_STREAM, epoch));
    const random = createRandom(seed, STEP_STREAM, step);
    const scalars = scalarFeeds({
      momentum: Math.max(STATISTICS_MOMENTUM, 1 / (step + 1)),
      ...stage.schedule?.((step - start) / (end - start), random),
    });
    yield Array.from({ length: shards }, (_, shard) => {
      // An epoch's last batch is filled up from its first.
      const offset = (step % epochSteps) * batchSize + shard * learner.shardSize;
      const indices = Array.from({ length: learner.shardSize }, (_, row) =>
        row < turnedRows && sample.length > 0
          ? sample[randomInteger(random, sample.length)]
          : order[(offset + row) % order.length],
      );
      const views = viewFeeds(learner, stage, indices, epoch, random);
      return {
        indices,
        feeds: { ...scalars, ...views, candidates: rowsFeed(candidates, learner.classes, indices) },
      };
    });
  }
}

/** Averages in shard order, so that the result does not depend on which thread finished first. */
function average(results: Results[], name: string): Float32Array {
  const [total, ...rest] = results.map((result) => result[name]);
  for (const values of rest) for (let index = 0; index < total.length; index++) total[index] += values[index];
  for (let index = 0; index < total.length; index++) total[index] /= results.length;
  return total;
}

function applyStep(
  { layouts, classes, settings }: Learner,
  state: TrainingState,
  shards: Shard[],
  results: Results[],
  done: number,
): void {
  const [loss] = average(results, 'loss');
  if (!Number.isFinite(loss)) {
    throw new UserError(
      `The loss became ${loss} at step ${state.step + 1}, so no model was written. Try a lower --learning-rate.`,
    );
  }
  state.step++;
  state.epochLoss += loss;
  const rate = settings.learningRate * RATE_SCHEDULES[settings.rateSchedule](done);
  adamStep(state.arrays, average(results, 'gradient'), layouts.weights, {
    ...settings,
    step: state.step,
    rate,
  });
  state.arrays.statistics.set(average(results, 'nextStatistics'));
  for (const [index, { indices }] of shards.entries())
    scatterRows(state.arrays.memory, classes, indices, results[index].nextMemory);
}

/** Takes the steps of a stage that are left, for as long as `applies`. */
async function* stageSteps(
  course: Course,
  state: TrainingState,
  stage: Stage,
  [start, end]: number[],
  applies: () => boolean,
): AsyncGenerator<void> {
  if (state.step >= end || !applies()) return;
  const { learner, engine } = course;
  const session = await engine.compile(learner.stepProgram(stage), learner.settings.shards);
  try {
    const upcoming = batches(course, stage, start, state.step, end);
    for (let shards = upcoming.next().value; shards && applies(); ) {
      const running = shards.map(({ indices, feeds }) =>
        session.run({
          ...feeds,
          ...parameterFeeds(state.arrays),
          memory: rowsFeed(state.arrays.memory, learner.classes, indices),
        }),
      );
      const following = upcoming.next().value;
      applyStep(learner, state, shards, await Promise.all(running), (state.step - start) / (end - start));
      shards = following;
      yield;
    }
  } finally {
    await session.close();
  }
}

/** Advances `state` to the end of training, and yields after each step. */
export async function* trainSteps(course: Course, state: TrainingState): AsyncGenerator<void> {
  let end = 0;
  for (const stage of course.learner.method.stages) {
    const span = [end, end + stage.epochs * stepsPerEpoch(course)];
    end = span[1];
    const { withoutRotation } = stage;
    yield* stageSteps(
      course,
      state,
      stage,
      span,
      () => !withoutRotation || state.rotation?.informative !== false,
    );
    if (withoutRotation) yield* stageSteps(course, state, withoutRotation, span, () => true);
  }
}
