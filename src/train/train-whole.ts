// Trains every layer of a network on the pixels: from scratch, or from pretrained weights.
import { mkdir } from 'node:fs/promises';
import { trainable } from './backbones/backbone.js';
import { isPretrained } from './backbones/index.js';
import { restore, writeCheckpoint } from './checkpoint.js';
import { imageExamples } from './examples.js';
import { exportModel } from './export/export-model.js';
import { fit } from './fit.js';
import { describeJob, type Job, type Outcome } from './job.js';
import { Learner } from './learner.js';
import { METHODS } from './methods/index.js';
import { NETWORKS } from './networks/index.js';
import { checkpointPath } from './output-folder.js';
import { loadPretrained } from './plan.js';
import { openPredictor, type Predictions } from './predictor.js';
import { completeSettings, withRecipe } from './settings.js';
import { splitImages } from './split.js';
import { initialState } from './state.js';

export async function trainWhole(job: Job): Promise<Outcome> {
  const { set, engine, options, checkpoint } = job;
  const { out, backbone, log } = options;
  const { classes, candidates, fingerprint } = set;
  const split = splitImages(set.duplicateGroups, withRecipe(options).seed);
  const settings = completeSettings(options, split.training.length, engine.device);
  const network = isPretrained(backbone)
    ? trainable(await loadPretrained(backbone, options))
    : NETWORKS[backbone];
  const examples = imageExamples((index) => set.pixels.get(index), settings);
  const learner = new Learner(
    network,
    METHODS[settings.method](settings),
    examples,
    classes.length,
    settings,
  );
  const state = initialState(learner, candidates);
  if (checkpoint) restore(state, checkpoint, fingerprint);
  log?.(
    `${describeJob(job, settings, split.training.length)}${checkpoint ? `, resuming at step ${state.step}` : ''}.`,
  );

  await mkdir(out, { recursive: true });
  const predictor = await openPredictor(learner, engine);
  let predictions: Predictions;
  try {
    const save = (): Promise<void> => writeCheckpoint(checkpointPath(out), { settings, fingerprint, state });
    const course = { learner, engine, candidates, indices: split.training };
    await fit(course, state, { ...options, predictor, heldOut: split.calibration, save });
    log?.('Fitting the screen and exporting.');
    predictions = await predictor.predict(state.arrays, [...set.names.keys()]);
  } finally {
    await predictor.close();
  }
  return exportModel({ set, split, learner, state, predictions });
}
