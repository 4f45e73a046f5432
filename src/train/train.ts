// From images and candidate labels to a model folder.
import { join } from 'node:path';
import { type LabelledSet, loadLabelledSet } from '../data/labelled-set.js';
import { describeProblems, type Problem } from '../data/problems.js';
import { UserError } from '../errors.js';
import type { ModelMetadata } from '../model/metadata.js';
import { trainingReport } from '../report/training-report.js';
import { onDevice } from '../runtime/device.js';
import { readCheckpoint, resumedSettings } from './checkpoint.js';
import { ENGINES } from './engines/index.js';
import { recoveredLabels } from './export/recovered-labels.js';
import { trainFrozen } from './frozen/train-frozen.js';
import type { TrainOptions } from './options.js';
import { checkFolder, checkpointPath, removeCheckpoint, writeResults } from './output-folder.js';
import { planRun } from './plan.js';
import type { EpochRecord } from './progress.js';
import { isFrozen, withRecipe } from './settings.js';
import { trainWhole } from './train-whole.js';

export type { TrainOptions };

export interface TrainResult {
  metadata: ModelMetadata;
  history: EpochRecord[];
  /** Every fault found in the data. */
  problems: Problem[];
}

function checkLabels({ classes, candidates }: LabelledSet): void {
  if (classes.length < 2)
    throw new UserError(`Every image has the label "${classes[0]}". Training needs two classes or more.`);
  if (candidates.every(Boolean))
    throw new UserError('Every image has every class as a candidate, so there is nothing to learn from.');
}

export async function train(given: TrainOptions): Promise<TrainResult> {
  const { images, labels, out, onTask, log = (): void => {} } = given;
  const checkpoint = checkFolder(given) ? await readCheckpoint(checkpointPath(out)) : undefined;
  const asked = { ...given, ...(checkpoint && resumedSettings(checkpoint, given)) };
  const { fit } = withRecipe(asked);
  const engine = await onDevice(asked.device ?? 'auto', ENGINES[asked.engine ?? 'onnx'], log);
  log(`Reading ${images}.`);
  const options = { ...asked, ...(await planRun(asked)) };
  const set = await loadLabelledSet(images, {
    labels,
    preprocessing: { width: options.size, height: options.size, channels: options.channels, fit },
    onProgress: (done) => onTask?.({ task: 'Reading', done, unit: 'images' }),
  });
  try {
    const { problems } = set;
    if (problems.length > 0)
      log(`${describeProblems(problems)}\n${join(out, 'report.html')} will have the full list.`);
    checkLabels(set);
    const outcome = await (isFrozen(options) ? trainFrozen : trainWhole)({
      set,
      engine,
      options,
      checkpoint,
    });
    log(outcome.int8Summary);
    await writeResults(out, {
      ...outcome.models,
      'labels.csv': recoveredLabels(set, outcome.confidence),
      'report.html': await trainingReport({ set, ...outcome }),
    });
    await removeCheckpoint(out);
    return { metadata: outcome.metadata, history: outcome.history, problems };
  } finally {
    set.pixels.close();
  }
}
