// The labels of the images under evaluation, as the model's classes. They are optional.
import type { ImageSet } from '../data/image-set.js';
import { labelsFromFolders } from '../data/labels/class-folders.js';
import { matchClasses } from '../data/labels/class-names.js';
import type { LabelFile } from '../data/labels/label-file.js';
import { type Assignment, assignLabels } from '../data/labels/match-images.js';
import type { Problem } from '../data/problems.js';
import { pathParts } from '../data/text.js';
import { UserError } from '../errors.js';

const NAMES_LISTED = 12;

export interface Truth {
  /** Each image's candidate classes. An image with none counts for everything but accuracy. */
  candidates: number[][];
  problems: Problem[];
}

function listed(names: string[]): string {
  const shown = names.slice(0, NAMES_LISTED).map((name) => JSON.stringify(name));
  return shown.join(', ') + (names.length > NAMES_LISTED ? ` and ${names.length - NAMES_LISTED} more` : '');
}

/** Folders are labels only if one of them is named after a class. */
function fromFolders(path: string, names: string[], classes: string[]): Assignment | undefined {
  const folders = names.map((name) => pathParts(name).slice(0, -1));
  const distinct = [...new Set(folders.flat())];
  const matches = matchClasses(distinct, classes);
  const named = distinct.filter((_, index) => matches[index] >= 0);
  if (named.length === 0) return undefined;
  // Training needs two class folders. Here one will do.
  if (named.length === 1 && folders.every((parts) => parts.includes(named[0]))) {
    return { labels: names.map(() => named), unlabelledDetail: '', problems: [] };
  }
  return labelsFromFolders(path, names);
}

export function truthOf(path: string, images: ImageSet, classes: string[], labelFile?: LabelFile): Truth {
  // Unreadable images take part, so that their rows are not reported as missing too.
  const names = [
    ...images.names,
    ...images.problems.flatMap(({ kind, name }) => (kind === 'unreadable' ? name : [])),
  ];
  const assignment = labelFile ? assignLabels(labelFile, names) : fromFolders(path, names, classes);
  if (!assignment) return { candidates: images.names.map(() => []), problems: [] };

  const labels = assignment.labels.slice(0, images.names.length);
  const used = [...new Set(labels.flat())];
  const columns = new Map(matchClasses(used, classes).map((column, index) => [used[index], column]));
  const unknown = used.filter((name) => columns.get(name) === -1);
  if (unknown.length > 0) {
    throw new UserError(
      `${labelFile?.path ?? path} has classes that the model does not: ${listed(unknown)}. The model's are ${listed(classes)}. ` +
        'Correct the names, or move foreign images to a set given with --ood.',
    );
  }
  const unlabelled = images.names.filter((_, index) => labels[index].length === 0);
  const detail = `${assignment.unlabelledDetail}; it still counts for false alarms`;
  return {
    candidates: labels.map((some) => [...new Set(some.map((name) => columns.get(name) as number))]),
    problems: [
      ...assignment.problems,
      ...unlabelled.map((name): Problem => ({ kind: 'unlabelled', name, detail })),
    ],
  };
}
