// What the two ways of training, whole and frozen, take and give.
import type { LabelledSet } from '../data/labelled-set.js';
import type { TrainingReportInput } from '../report/training-report.js';
import type { Checkpoint } from './checkpoint.js';
import type { Engine } from './engines/engine.js';
import type { TrainOptions } from './options.js';
import type { ResultFiles } from './output-folder.js';
import type { Plan } from './plan.js';
import { isFrozen, type Settings } from './settings.js';

export interface Job {
  set: LabelledSet;
  engine: Engine;
  options: TrainOptions & Plan;
  checkpoint?: Checkpoint;
}

export interface Outcome extends Omit<TrainingReportInput, 'set'> {
  models: ResultFiles;
  int8Summary: string;
}

export function describeJob({ set, engine }: Job, settings: Settings, images: number): string {
  const { backbone, finetune, method, size, epochs } = settings;
  const what = isFrozen(settings)
    ? `Training a head over frozen ${backbone}`
    : `${finetune ? 'Fine-tuning' : 'Training'} ${backbone}`;
  return `${what} with ${method} on ${engine.device}: ${images} images of ${set.classes.length} classes at ${size} px, ${epochs} epochs`;
}
