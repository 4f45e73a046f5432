// What `evaluate` takes and gives. Shares run from 0 to 1.
import type { Problem } from '../data/problems.js';
import type { Precision } from '../model/metadata.js';
import type { LoadOptions } from '../model/model.js';
import type { Separation } from '../ood/metrics.js';
import type { Device } from '../runtime/session.js';

export interface EvaluateOptions extends Pick<LoadOptions, 'device' | 'precision'> {
  /** Familiar images that training never saw. */
  images: string;
  /** A model folder or one .onnx file. */
  model: string;
  /** A label file. Without it, folders named after the model's classes give the labels, if there are any. */
  labels?: string;
  /** The path of each set of foreign images, by its name. */
  ood?: Record<string, string>;
  /** Training images, for kNN. A sample of at most 10,000 is used. */
  reference?: string;
  /** Names of scores, or `all`. Default: all that are possible but ODIN. */
  scores?: string[];
  /** Default 0.05. */
  falseAlarmRate?: number;
  /** An HTML file to write. */
  report?: string;
  /** Allows `report` to be replaced. */
  overwrite?: boolean;
  /** Gets progress and faults in the data. */
  log?: (message: string) => void;
}

export interface ClassFigures {
  label: string;
  images: number;
  /** Null for a class with no images, and unless `classesBy` is `label`. */
  accuracy: number | null;
  falseAlarmRate: number | null;
}

export interface Evaluation {
  model: { name: string; version: string; precision: Precision; device: Device };
  images: number;
  labelledImages: number;
  /** Null unless the labelled images have one label each. */
  accuracy: number | null;
  /** With candidate sets, the share of predictions that are candidates. Otherwise null. */
  coveringRate: number | null;
  askedFalseAlarmRate: number;
  /** The share of the familiar images that the model flags. */
  falseAlarmRate: number;
  /** Images are grouped by their label where each has one, and otherwise by the model's prediction. */
  classesBy: 'label' | 'prediction';
  classes: ClassFigures[];
  ood: { name: string; images: number; flagged: number; scores: Record<string, Separation> }[];
  /** The settings of the scores that have any. */
  notes: Record<string, string>;
  /** Why each score that was left out was. */
  skipped: Record<string, string>;
  problems: Problem[];
}
