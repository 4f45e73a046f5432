import type { LabelledSet } from '../../data/labelled-set.js';
import { FORMAT_VERSION } from '../../model/metadata.js';
import type { Description } from '../../ood/calibrate-file.js';
import type { LabelConfidence } from '../../ood/partial-energy.js';
import { gatherRows } from '../../rows.js';
import type { Settings } from '../settings.js';
import { validate } from '../validation.js';

export interface ModelFacts {
  set: LabelledSet;
  settings: Settings;
  labelConfidence: LabelConfidence;
  /** For every image of the set. */
  probabilities: Float32Array;
  /** The images whose probabilities come from a network that did not learn from them. */
  heldOut: number[];
  /** How many images the model learnt from. */
  learnt: number;
}

export function describeModel({
  set,
  settings,
  labelConfidence,
  heldOut,
  learnt,
  ...facts
}: ModelFacts): Description {
  const classes = set.classes.length;
  const [probabilities, candidates] = [facts.probabilities, set.candidates].map((matrix) =>
    gatherRows(matrix, classes, heldOut),
  );
  return {
    formatVersion: FORMAT_VERSION,
    labels: set.classes,
    preprocessing: set.preprocessing,
    precision: 'fp32',
    labelConfidence,
    screen: { score: settings.score },
    training: { ...settings, images: learnt },
    validation: { images: heldOut.length, ...validate(probabilities, candidates, classes) },
  };
}
