// Which images are learnt from, and which are held out for the screen.
import { UserError } from '../errors.js';
import { DEFAULT_FALSE_ALARM_RATE } from '../model/result.js';
import { createRandom, shuffled } from '../random.js';

const SPLIT_STREAM = 3;
const MOST_HELD_OUT = 5000;
/** A small set gives up more than a tenth, up to a quarter, to reach this many. */
const WANTED_HELD_OUT = 125;
const CALIBRATION_SHARE = 0.8;
const FOLDS = 5;

export interface Split {
  training: number[];
  /** Sets the scale of the screen's scores. */
  standardisation: number[];
  /** Sets the p-values. */
  calibration: number[];
}

function heldOutCount(images: number): number {
  return Math.floor(Math.min(Math.max(images / 10, Math.min(WANTED_HELD_OUT, images / 4)), MOST_HELD_OUT));
}

function calibrationCount(images: number): number {
  return Math.floor(heldOutCount(images) * CALIBRATION_SHARE);
}

/** One copy of each image, shuffled. Refuses a set whose calibration could not support the default rate. */
function distinctImages(
  duplicateGroups: Int32Array,
  seed: number,
  calibrating: (images: number) => number,
): number[] {
  const distinct = shuffled(new Set(duplicateGroups), createRandom(seed, SPLIT_STREAM));
  let needed = distinct.length;
  while (1 / (calibrating(needed) + 1) > DEFAULT_FALSE_ALARM_RATE) needed++;
  if (needed > distinct.length) {
    throw new UserError(
      `There are ${distinct.length} distinct labelled images. Training needs ${needed}, to hold enough out for a ${100 * DEFAULT_FALSE_ALARM_RATE}% false-alarm rate.`,
    );
  }
  return distinct;
}

/** `duplicateGroups` gives each image's first identical copy. A held-out image's other copies go unused. */
export function splitImages(duplicateGroups: Int32Array, seed: number): Split {
  const distinct = distinctImages(duplicateGroups, seed, calibrationCount);
  const heldOut = distinct.slice(0, heldOutCount(distinct.length));
  const isHeldOut = new Set(heldOut);
  return {
    training: [...duplicateGroups.keys()].filter((index) => !isHeldOut.has(duplicateGroups[index])),
    standardisation: heldOut.slice(calibrationCount(distinct.length)),
    calibration: heldOut.slice(0, calibrationCount(distinct.length)),
  };
}

export interface Folds {
  /** One copy of each image, shuffled. Any run of them is spread evenly over the folds. */
  distinct: number[];
  folds: { training: number[]; heldOut: number[] }[];
}

/** For cross-fitting: every image is held out once, along with its copies. */
export function foldImages(duplicateGroups: Int32Array, seed: number): Folds {
  const distinct = distinctImages(duplicateGroups, seed, (images) => images);
  const foldOf = new Map(distinct.map((image, place) => [image, place % FOLDS]));
  const folds = Array.from({ length: FOLDS }, (_, fold) => {
    const isHeldOut = (image: number): boolean => foldOf.get(duplicateGroups[image]) === fold;
    const images = [...duplicateGroups.keys()];
    return { training: images.filter((image) => !isHeldOut(image)), heldOut: images.filter(isHeldOut) };
  });
  return { distinct, folds };
}
