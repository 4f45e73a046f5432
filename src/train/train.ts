// From images and candidate labels to a model folder.
import { mkdir } from 'node:fs/promises';
import { type LabelledSet, loadLabelledSet } from '../data/labelled-set.js';
import { describeProblems, type Problem } from '../data/problems.js';
import { surveyImages } from '../data/survey.js';
import { UserError } from '../errors.js';
import type { Preprocessing } from '../image/preprocessing.js';
import type { ModelMetadata } from '../model/metadata.js';
import { type DeviceRequest, onDevice } from '../runtime/device.js';
import { type Checkpoint, readCheckpoint, restore, resumedSettings, writeCheckpoint } from './checkpoint.js';
import type { EngineName } from './choices.js';
import type { Engine } from './engines/engine.js';
import { ENGINES } from './engines/index.js';
import { imageExamples } from './examples.js';
import { exportModel, type Trained } from './export/export-model.js';
import { fit, type TrainingProgress } from './fit.js';
import { Learner } from './learner.js';
import { METHODS } from './methods/index.js';
import { NETWORKS } from './networks/index.js';
import {
  checkFolder,
  checkpointPath,
  type FolderOptions,
  removeCheckpoint,
  writeResults,
} from './output-folder.js';
import { openPredictor } from './predictor.js';
import { checkSettings, defaultEpochs, defaultShards, type Settings, withRecipe } from './settings.js';
import { splitImages } from './split.js';
import { type EpochRecord, initialState } from './state.js';

/** Larger images are shrunk to this unless `size` says otherwise: from scratch, more pixels cost more than they give. */
const LARGEST_DEFAULT_SIZE = 32;

export interface TrainOptions extends FolderOptions, Partial<Settings> {
  /** A folder or archive. */
  images: string;
  /** Default `onnx`. */
  engine?: EngineName;
  /** Default `auto`. */
  device?: DeviceRequest;
  /** The most time between checkpoints. Default 30. */
  checkpointSeconds?: number;
  /** Gets what the user should know: the device, faults in the data, and the settings chosen. */
  log?: (message: string) => void;
  /** Called after each step. */
  onProgress?: (progress: TrainingProgress) => void;
}

export interface TrainResult {
  metadata: ModelMetadata;
  history: EpochRecord[];
  /** Every fault found in the data. */
  problems: Problem[];
}

async function choosePreprocessing(
  images: string,
  settings: ReturnType<typeof withRecipe>,
): Promise<Preprocessing> {
  let { size, channels } = settings;
  if (!size || !channels) {
    const { grey, shortSide } = await surveyImages(images);
    size ??= Math.min(Math.max(shortSide, 8), LARGEST_DEFAULT_SIZE);
    channels ??= grey ? 1 : 3;
  }
  return { width: size, height: size, channels, fit: settings.fit };
}

async function learn(
  set: LabelledSet,
  engine: Engine,
  options: TrainOptions,
  checkpoint?: Checkpoint,
): Promise<Trained> {
  const { out, log, onProgress, checkpointSeconds = 30 } = options;
  const { classes, candidates, fingerprint, preprocessing } = set;
  if (classes.length < 2)
    throw new UserError(`Every image has the label "${classes[0]}". Training needs two classes or more.`);
  if (candidates.every(Boolean))
    throw new UserError('Every image has every class as a candidate, so there is nothing to learn from.');
  const chosen = withRecipe(options);
  const split = splitImages(set.duplicateGroups, chosen.seed);
  const settings = checkSettings({
    epochs: defaultEpochs(split.training.length, chosen.batchSize),
    shards: defaultShards(chosen.batchSize, engine.device === 'cuda'),
    size: preprocessing.width,
    channels: preprocessing.channels,
    ...chosen,
  });
  const examples = imageExamples((index) => set.pixels.get(index), settings);
  const learner = new Learner(
    NETWORKS[settings.backbone],
    METHODS[settings.method](settings),
    examples,
    classes.length,
    settings,
  );
  const state = initialState(learner, candidates);
  if (checkpoint) restore(state, checkpoint, fingerprint);
  log?.(
    `Training ${settings.backbone} with ${settings.method} on ${engine.device}: ${split.training.length} images of ${classes.length} classes ` +
      `at ${settings.size} px, ${settings.epochs} epochs${checkpoint ? `, resuming at step ${state.step}` : ''}.`,
  );

  await mkdir(out, { recursive: true });
  const predictor = await openPredictor(learner, engine);
  try {
    const save = (): Promise<void> => writeCheckpoint(checkpointPath(out), { settings, fingerprint, state });
    const course = { learner, engine, candidates, indices: split.training };
    await fit(course, state, { predictor, heldOut: split.calibration, save, checkpointSeconds, onProgress });
    log?.('Fitting the screen and exporting.');
    return {
      set,
      split,
      learner,
      state,
      predictions: await predictor.predict(state.arrays, [...set.names.keys()]),
    };
  } finally {
    await predictor.close();
  }
}

export async function train(given: TrainOptions): Promise<TrainResult> {
  const { images, labels, out, log = (): void => {} } = given;
  const checkpoint = checkFolder(given) ? await readCheckpoint(checkpointPath(out)) : undefined;
  const options = { ...given, ...(checkpoint && resumedSettings(checkpoint, given)) };
  const chosen = withRecipe(options);
  const engine = await onDevice(options.device ?? 'auto', ENGINES[options.engine ?? 'onnx'], log);
  log(`Reading ${images}.`);
  const set = await loadLabelledSet(images, {
    labels,
    preprocessing: await choosePreprocessing(images, chosen),
  });
  try {
    if (set.problems.length > 0) log(describeProblems(set.problems));
    const trained = await learn(set, engine, options, checkpoint);
    const { files, metadata, int8Summary } = await exportModel(trained);
    log(int8Summary);
    await writeResults(out, files);
    await removeCheckpoint(out);
    return { metadata, history: trained.state.history, problems: set.problems };
  } finally {
    set.pixels.close();
  }
}
