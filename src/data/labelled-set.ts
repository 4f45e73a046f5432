// Images with their candidate labels, from a label file or from class folders.
import { createHash } from 'node:crypto';
import { UserError } from '../errors.js';
import { type ImageSet, type ImageSetOptions, loadImageSet, selectImages } from './image-set.js';
import { labelsFromFolders } from './labels/class-folders.js';
import { readLabelFile } from './labels/label-file.js';
import { type Assignment, assignLabels } from './labels/match-images.js';
import type { Problem } from './problems.js';
import { compareText, fold } from './text.js';

/** A class that is a candidate for fewer images than this is reported. */
const RARE_CLASS_IMAGES = 5;

export interface LabelledSet extends ImageSet {
  classes: string[];
  /** Images × classes, row by row: 1 for a candidate, else 0. Every image has at least one. */
  candidates: Uint8Array;
  /** For each image, the index of the first image with identical pixels. */
  duplicateGroups: Int32Array;
  /** A hash of the pixels, candidates and classes. */
  fingerprint: string;
}

export interface LabelledSetOptions extends ImageSetOptions {
  /** A label file. Without it, class folders give the labels. */
  labels?: string;
}

export async function loadLabelledSet(path: string, options: LabelledSetOptions): Promise<LabelledSet> {
  // First, so that a fault in it shows before the slow decoding.
  const labelFile = options.labels === undefined ? undefined : await readLabelFile(options.labels);
  const images = await loadImageSet(path, options);
  try {
    // Unreadable images take part, so that their rows are not reported as missing too.
    const unreadable = images.problems.filter(({ kind }) => kind === 'unreadable').map(({ name }) => name);
    const names = [...images.names, ...unreadable];
    return attachLabels(
      path,
      images,
      labelFile ? assignLabels(labelFile, names) : labelsFromFolders(path, names),
    );
  } catch (error) {
    images.pixels.close();
    throw error;
  }
}

function attachLabels(path: string, images: ImageSet, assignment: Assignment): LabelledSet {
  const problems = [...images.problems, ...assignment.problems];
  const kept: number[] = [];
  for (const [index, name] of images.names.entries()) {
    if (assignment.labels[index].length > 0) kept.push(index);
    else problems.push({ kind: 'unlabelled', name, detail: assignment.unlabelledDetail });
  }
  if (kept.length === 0) throw new UserError(`No readable image in ${path} has a label.`);

  const labels = kept.map((index) => assignment.labels[index]);
  const classes = [...new Set(labels.flat())].sort(
    (a, b) => compareText(fold(a), fold(b)) || compareText(a, b),
  );
  const columns = new Map(classes.map((name, column) => [name, column]));
  const candidates = new Uint8Array(kept.length * classes.length);
  for (const [row, names] of labels.entries()) {
    for (const name of names) candidates[row * classes.length + (columns.get(name) as number)] = 1;
  }

  const { names, pixels } = selectImages(images, kept);
  const digests = names.map((_, index) => createHash('sha256').update(pixels.get(index)).digest('base64'));
  const duplicateGroups = firstOccurrences(digests);
  for (const [index, first] of duplicateGroups.entries()) {
    if (first === index) continue;
    problems.push({ kind: 'duplicate', name: names[index], detail: `same pixels as ${names[first]}` });
  }
  const fingerprint = createHash('sha256')
    .update(JSON.stringify([classes, digests]))
    .update(candidates)
    .digest('hex');
  return {
    names,
    pixels,
    preprocessing: images.preprocessing,
    problems: [...problems, ...rareClasses(classes, candidates)],
    classes,
    candidates,
    duplicateGroups,
    fingerprint,
  };
}

function firstOccurrences(values: string[]): Int32Array {
  const firsts = new Map<string, number>();
  return Int32Array.from(values, (value, index) => {
    if (!firsts.has(value)) firsts.set(value, index);
    return firsts.get(value) as number;
  });
}

function rareClasses(classes: string[], candidates: Uint8Array): Problem[] {
  const counts = new Int32Array(classes.length);
  for (let cell = 0; cell < candidates.length; cell++) counts[cell % classes.length] += candidates[cell];
  return classes.flatMap((name, column): Problem[] => {
    const detail = `a candidate for only ${counts[column]} of the images`;
    return counts[column] < RARE_CLASS_IMAGES ? [{ kind: 'rare-class', name, detail }] : [];
  });
}
