// Decides which columns hold labels. A column is taken on its heading or on firm evidence, never by default.
import type { UserError } from '../../errors.js';
import { addTo, fold } from '../text.js';
import type { Column, Sheet } from './header.js';
import {
  isAnnotatorHeading,
  isFlagHeading,
  isLastResortHeading,
  isRemarkHeading,
  labelFamily,
} from './headings.js';
import { labelError } from './table.js';

const TICKED = /^(1([.,]0+)?(e\+0+)?|x|y|yes|true|wahr|vrai|verdadero|✓|✔)$/i;
const UNTICKED = /^(0([.,]0+)?(e\+0+)?|n|no|false|falsch|faux|falso|-|)$/i;
const NUMBER = /^[-+]?[\d.,]+%?$/;

export interface Layout {
  /** Whether cells name classes, or tick the class that heads their column. */
  kind: 'names' | 'matrix';
  columns: Column[];
}

export function isTicked(cell: string): boolean {
  return TICKED.test(cell);
}

export function findLayout(sheet: Sheet): Layout {
  if (sheet.others.length === 0) throw labelError(sheet.path, sheet.top, 'there is no column of labels.');
  const headed = sheet.others.filter(({ heading }) => heading);
  if (headed.length === 0) {
    if (sheet.others.length === 1) return { kind: 'names', columns: sheet.others };
    throw labelError(
      sheet.path,
      sheet.top,
      'a file of more than two columns needs a header, such as image,labels,notes.',
    );
  }
  const named = namedLabelColumns(sheet, headed);
  const layout: Layout =
    named.length === 0 || headsMatrix(named) ? inferLayout(sheet, headed) : { kind: 'names', columns: named };
  return layout.kind === 'names' ? { ...layout, columns: withOverflow(sheet, layout.columns) } : layout;
}

function namedLabelColumns(sheet: Sheet, headed: Column[]): Column[] {
  const named = headed.filter(({ heading }) => labelFamily(heading));
  // The labels.csv that training writes, where later columns only explain the label.
  if (fold(sheet.top.cells.slice(0, 3).join()) === 'image,label,confidence') {
    return named.filter(({ heading }) => labelFamily(heading) === 'label');
  }
  const families = new Set(named.map(({ heading }) => labelFamily(heading)));
  if (families.size > 1) throw unclearColumns(sheet, named);
  // Among columns of ticks, "tag" may be one more class.
  const ticked = classColumns(headed);
  if (named.length === 1 && !families.has('label') && ticked.length > 1 && ticked.includes(named[0])) {
    throw unclearColumns(sheet, ticked);
  }
  return named;
}

/** "class_0,class_1" may head a matrix, but "annotator1,annotator2" never does. */
function headsMatrix(named: Column[]): boolean {
  const couldBeClass = (column: Column): boolean => holdsTicks(column) && !isAnnotatorHeading(column.heading);
  return named.every(couldBeClass) && looksLikeMatrix(classColumns(named));
}

function inferLayout(sheet: Sheet, headed: Column[]): Layout {
  const classes = classColumns(headed);
  const unexplained = headed.filter(({ heading }) => !isRemarkHeading(heading));
  if (classes.length > 1) {
    const odd = unexplained.filter((column) => !holdsTicks(column) && !isFlagHeading(column.heading));
    for (const column of [...classes, ...odd]) checkTicks(sheet, column);
    if (!looksLikeMatrix(classes)) throw unclearColumns(sheet, classes);
    return { kind: 'matrix', columns: classes };
  }
  const columns = unexplained.filter(({ heading, cells }) => !isFlagHeading(heading) && cells.some(Boolean));
  const lastResorts = headed.filter(({ heading }) => isLastResortHeading(heading));
  if (columns.length === 0 && lastResorts.length === 1) return { kind: 'names', columns: lastResorts };
  // Numbers under unknown headings could as well be counts, scores or ids.
  const numeric = columns.some(({ cells }) => cells.every((cell) => !cell || NUMBER.test(cell)));
  const clear = columns.length === 1 ? !numeric || headed.length === 1 : !numeric && shareNames(columns);
  if (!clear) throw unclearColumns(sheet, columns.length > 0 ? columns : headed);
  return { kind: 'names', columns };
}

function isTick(cell: string): boolean {
  return TICKED.test(cell) || UNTICKED.test(cell);
}

/** Most of its values, so that one slip is reported as a slip. */
function holdsTicks({ cells }: Column): boolean {
  const filled = cells.filter(Boolean);
  return filled.filter(isTick).length >= 0.8 * filled.length;
}

function classColumns(headed: Column[]): Column[] {
  return headed.filter(
    (column) => holdsTicks(column) && column.cells.some(Boolean) && !isFlagHeading(column.heading),
  );
}

/** Annotators who choose between the classes 0 and 1 mostly agree; a matrix's columns mostly do not. */
function looksLikeMatrix(columns: Column[]): boolean {
  if (columns.length < 2) return false;
  const { cells } = columns[0];
  const unanimous = cells.filter((cell, row) =>
    columns.every((column) => column.cells[row] && isTicked(column.cells[row]) === isTicked(cell)),
  );
  return 2 * unanimous.length <= cells.length;
}

function checkTicks({ path, rows }: Sheet, { heading, cells }: Column): void {
  const row = cells.findIndex((cell) => !isTick(cell));
  if (row < 0) return;
  const advice =
    'Correct it, or head the column "notes" if it is not a class, or "labels" if it names the classes.';
  throw labelError(path, rows[row], `"${cells[row]}" under "${heading}" is not 0 or 1. ${advice}`);
}

function namesIn(cell: string): string[] {
  return cell.split(/[|;,]/).map(fold).filter(Boolean);
}

function vocabulary(columns: Column[]): Set<string> {
  return new Set([...new Set(columns.flatMap(({ cells }) => cells))].flatMap(namesIn));
}

/** Annotators draw on one list of classes, so most of each column's values turn up in another. */
function shareNames(columns: Column[]): boolean {
  const owners = new Map<string, Column[]>();
  for (const column of columns) for (const name of vocabulary([column])) addTo(owners, name, column);
  const sharesNames = ({ cells }: Column): boolean => {
    const names = cells.flatMap(namesIn);
    return 2 * names.filter((name) => (owners.get(name) as Column[]).length > 1).length >= names.length;
  };
  return columns.length > 0 && columns.every(sharesNames);
}

/** "a.jpg,cat,dog" under "image,labels" spills into columns with no heading. */
function withOverflow({ path, rows, others }: Sheet, columns: Column[]): Column[] {
  const last = others.indexOf(columns[columns.length - 1]);
  const overflow = others.slice(last + 1).filter(({ heading }) => !heading);
  if (overflow.length === 0) return columns;
  const adjacent = others.length - last - 1 === overflow.length;
  const known = vocabulary(columns);
  for (const { cells } of overflow) {
    const row = cells.findIndex((cell) => cell && !(adjacent && known.has(fold(cell)) && !NUMBER.test(cell)));
    if (row < 0) continue;
    const advice = 'Join candidates with |, or give the column a heading.';
    throw labelError(path, rows[row], `"${cells[row]}" is in a column with no heading. ${advice}`);
  }
  return [...columns, ...overflow];
}

function unclearColumns({ path, top }: Sheet, columns: Column[]): UserError {
  const headings = columns.map(({ heading }) => `"${heading}"`).join(', ');
  const advice =
    'Head one column "labels", or several "annotator1", "annotator2" and so on, and the rest "notes".';
  return labelError(path, top, `cannot tell which of these columns hold labels: ${headings}. ${advice}`);
}
