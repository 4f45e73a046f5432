// Finds the image that each row of a label file means.
import { hasImageExtension } from '../../image/extensions.js';
import type { Problem } from '../problems.js';
import { addTo, fold, pathParts, sharedFolderCount, tidy } from '../text.js';
import type { LabelFile, LabelRow } from './label-file.js';
import { labelError } from './table.js';

export interface Assignment {
  /** The candidates of each name, which may be none. */
  labels: string[][];
  /** Why an image would have none. */
  unlabelledDetail: string;
  problems: Problem[];
}

type Finder = (reference: string[]) => number[] | undefined;

/** An image's candidates are the union of its rows. */
export function assignLabels({ path, rows, problems }: LabelFile, names: string[]): Assignment {
  const find = imageFinder(names);
  const labels = names.map((): string[] => []);
  const firstRows = new Map<number, LabelRow>();
  const missing = new Map<string, Problem>();
  for (const row of rows) {
    const matches = find(pathParts(row.image));
    if (!matches) {
      if (!missing.has(row.image)) {
        missing.set(row.image, { kind: 'missing', name: row.image, detail: `row ${row.number}` });
      }
      continue;
    }
    const [index, rival] = matches;
    if (rival !== undefined) {
      const advice = names[index] === names[rival] ? 'Keep one of the two' : 'Give its whole path';
      throw labelError(path, row, `"${row.image}" could be ${names[index]} or ${names[rival]}. ${advice}.`);
    }
    const first = firstRows.get(index) ?? row;
    if (first.image !== row.image && foldersDiffer(first.image, row.image)) {
      const rivals = `"${row.image}" and row ${first.number}'s "${first.image}"`;
      throw labelError(
        path,
        row,
        `${rivals} both match ${names[index]}. Keep only the rows for these images.`,
      );
    }
    firstRows.set(index, first);
    labels[index].push(...row.labels);
  }
  if (firstRows.size === 0) {
    throw labelError(
      path,
      rows[0],
      `no row names one of the images. "${rows[0].image}" is not like "${names[0]}".`,
    );
  }
  return { labels, unlabelledDetail: `no label in ${path}`, problems: [...problems, ...missing.values()] };
}

/** Tries the strictest reading first, so that a.jpg and A.jpg stay two images where both exist. */
function imageFinder(names: string[]): Finder {
  const paths = names.map(pathParts);
  const depth = sharedFolderCount(paths);
  const exact = lazyFinder(() => paths, depth, tidy);
  const anyCase = lazyFinder(() => paths, depth, fold);
  const stems = (): string[][] => paths.map((parts) => pathParts(parts.join('/').replace(/\.\w+$/, '')));
  const noExtension = lazyFinder(stems, depth, fold);
  return (reference) =>
    exact(reference) ??
    anyCase(reference) ??
    (hasImageExtension(reference.join('/')) ? undefined : noExtension(reference));
}

/** A reference matches a path if either is the end of the other, leaving aside `depth` wrapping folders. */
function lazyFinder(paths: () => string[][], depth: number, normalise: (part: string) => string): Finder {
  const tails = (parts: string[]): string[] => {
    const normal = parts.map(normalise);
    return normal.map((_, start) => normal.slice(start).join('/'));
  };
  const whole = new Map<string, number[]>();
  const partial = new Map<string, number[]>();
  return (reference) => {
    if (whole.size === 0) {
      for (const [index, parts] of paths().entries()) {
        for (const [start, tail] of tails(parts).entries())
          addTo(start <= depth ? whole : partial, tail, index);
      }
    }
    const [full, ...shorter] = tails(reference);
    return whole.get(full) ?? partial.get(full) ?? shorter.map((tail) => whole.get(tail)).find(Boolean);
  };
}

/** True for train/1.jpg and test/1.jpg, but not for 1.jpg and train/1.jpg. */
function foldersDiffer(...references: [string, string]): boolean {
  const [a, b] = references.map((reference) => pathParts(reference).slice(0, -1).map(fold).reverse());
  return a.some((folder, level) => level < b.length && folder !== b[level]);
}
