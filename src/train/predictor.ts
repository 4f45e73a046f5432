// Runs a learner's network on unaugmented examples, with whatever values its parameters have at the time.
import { usableCpus } from '../runtime/cpus.js';
import { runEvenly } from '../runtime/run-rows.js';
import type { Engine } from './engines/engine.js';
import { examplesFeed, parameterFeeds } from './feeds.js';
import type { Learner } from './learner.js';
import type { ParameterValues } from './parameters.js';

const BATCH_SIZE = 32;

export type Predictions = Record<keyof ReturnType<Learner['infer']>, Float32Array>;

export interface Predictor {
  predict(parameters: ParameterValues, indices: number[], turns?: number): Promise<Predictions>;
  close(): Promise<void>;
}

export async function openPredictor(learner: Learner, engine: Engine): Promise<Predictor> {
  const { examples } = learner;
  const session = await engine.compile(
    learner.inferenceProgram(BATCH_SIZE),
    Math.min(usableCpus(), learner.settings.shards),
  );
  const predict: Predictor['predict'] = (parameters, indices, turns) =>
    runEvenly(session, indices, BATCH_SIZE, (batch) => ({
      ...parameterFeeds(parameters),
      examples: examplesFeed(examples, BATCH_SIZE, (target, row) =>
        examples.write(target, batch[row], { augmentation: 'none', turns }, 0),
      ),
    })) as Promise<Predictions>;
  return { predict, close: session.close };
}
