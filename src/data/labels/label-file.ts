// A label file, in any of its layouts, as rows of an image and its candidates.
import type { Problem } from '../problems.js';
import { tidy } from '../text.js';
import { groupSpellings } from './class-names.js';
import { type Column, findSheet, type Sheet } from './header.js';
import { isImageName } from './headings.js';
import { findLayout, isTicked } from './layout.js';
import { splitCells } from './separators.js';
import { labelError, readTable } from './table.js';

const PLACEHOLDER = /^(#?n\/a|NA|NaN|nan|null|NULL|N\/A|#N\/A|<NA>|[-–—?]+)$/;
/** What a spreadsheet or a program leaves where it mangled a value: an error, a date, a nested object. */
const MANGLED = /^#(NAME\?|REF!|VALUE!|DIV\/0!|NUM!)$|^\d{4}-\d\d-\d\dT|^\{".*":/;

export interface LabelRow {
  number: number;
  /** The image as the file names it. */
  image: string;
  labels: string[];
}

export interface LabelFile {
  path: string;
  /** At least one. An image may have several. */
  rows: LabelRow[];
  problems: Problem[];
}

export async function readLabelFile(path: string): Promise<LabelFile> {
  const sheet = findSheet(path, await readTable(path));
  const { kind, columns } = findLayout(sheet);
  const labels = kind === 'matrix' ? tickedHeadings(sheet, columns) : namedClasses(sheet, columns);
  const rows = sheet.rows
    .map(({ number }, index) => ({ number, image: sheet.image.cells[index], labels: labels[index] }))
    .filter((row) => row.image || row.labels.length > 0);
  const orphan = rows.find(({ image }) => !image);
  if (orphan) throw labelError(path, orphan, `"${orphan.labels[0]}" has no image beside it.`);

  const ignored = sheet.others
    .filter((column) => !columns.includes(column) && column.cells.some(Boolean))
    .map(({ heading, cells }): Problem => {
      const detail = `with values such as "${cells.find(Boolean)}"`;
      return { kind: 'ignored-column', name: heading || '(no heading)', detail };
    });
  const file = unifySpellings(dropPlaceholders({ path, rows, problems: ignored }));
  checkClassCount(sheet, file.rows);
  return file;
}

function tickedHeadings({ rows }: Sheet, columns: Column[]): string[][] {
  return rows.map((_, row) =>
    columns.filter(({ cells }) => isTicked(cells[row])).map(({ heading }) => tidy(heading)),
  );
}

function namedClasses({ path, rows }: Sheet, columns: Column[]): string[][] {
  const fault = (cell: string, cause: string): Error => {
    const row = rows.find((_, index) => columns.some(({ cells }) => cells[index] === cell)) ?? rows[0];
    return labelError(path, row, `"${cell.slice(0, 80)}" ${cause}`);
  };
  const allCells = columns.flatMap(({ cells }) => cells);
  const names = splitCells(allCells, (cell) =>
    fault(
      cell,
      'could be one class or several. Put | between candidates, or after a name that is one class.',
    ),
  );
  for (const cell of names.keys()) {
    if (MANGLED.test(cell)) throw fault(cell, 'is not a class name. Store the labels as plain text.');
    if (cell.split(/[\s,;|]/).some(isImageName)) {
      throw fault(
        cell,
        'holds a file name where a label belongs. Look for a stray quotation mark or a lost line break.',
      );
    }
  }
  return rows.map((_, row) => columns.flatMap(({ cells }) => names.get(cells[row]) as string[]));
}

function dropPlaceholders(file: LabelFile): LabelFile {
  const names = [...new Set(file.rows.flatMap(({ labels }) => labels))];
  // Among classes such as + and =, a dash is a class too.
  const symbolic = names.some((name) => /^[\p{P}\p{Sm}]$/u.test(name) && !PLACEHOLDER.test(name));
  const placeholders = names.filter((name) => PLACEHOLDER.test(name) && !(symbolic && name.length === 1));
  const problems = placeholders.map(
    (name): Problem => ({
      kind: 'placeholder',
      name,
      detail: `first in row ${firstRowWith(file, name).number}`,
    }),
  );
  const rows = file.rows.map((row) => ({
    ...row,
    labels: row.labels.filter((name) => !placeholders.includes(name)),
  }));
  return { ...file, rows, problems: [...file.problems, ...problems] };
}

function unifySpellings(file: LabelFile): LabelFile {
  const groups = groupSpellings(file.rows.flatMap(({ labels }) => labels));
  const problems = [...file.problems];
  for (const [name, ...others] of groups.filter((group) => group.length > 1)) {
    if (/^\p{L}$/u.test(name)) {
      const cause = `"${others[0]}" and "${name}" could be one class or two. Spell them alike, or give them distinct names.`;
      throw labelError(file.path, firstRowWith(file, others[0]), cause);
    }
    problems.push({ kind: 'spelling', name, detail: `also written ${others.join(', ')}` });
  }
  const usual = new Map(groups.flatMap((group) => group.map((name) => [name, group[0]])));
  const rows = file.rows.map((row) => ({
    ...row,
    labels: [...new Set(row.labels.map((name) => usual.get(name) as string))],
  }));
  return { ...file, rows, problems };
}

function firstRowWith({ rows }: LabelFile, name: string): LabelRow {
  return rows.find(({ labels }) => labels.includes(name)) as LabelRow;
}

/** Free text or ids give nearly every row a class of its own. */
function checkClassCount({ path, top }: Sheet, rows: LabelRow[]): void {
  const uses = rows.flatMap(({ labels }) => labels);
  if (uses.length === 0) throw labelError(path, top, 'no row has a label.');
  const classes = new Set(uses).size;
  if (classes >= 20 && classes > 0.8 * uses.length) {
    const cause = `nearly every label is different (${classes} of ${uses.length}, such as "${uses[0]}"), so they are not classes.`;
    throw labelError(path, top, `${cause} Head the column of classes "labels".`);
  }
}
