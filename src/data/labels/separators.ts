// Splits cells into class names. A bar always separates. Other marks also occur inside names, as in
// "T-shirt/top" or "tench, Tinca tinca", so the file as a whole decides.
import { addTo, fold, tidy } from '../text.js';

const BAR = /[|\r\n]/;
const LIST = /^\[(.*)\]$|^[({]\s*(['"].*)[)}]$/s;
const OR = / or /i;
/** In the order they are tried, each with the rule that decides whether it separates. */
const MARKS: [RegExp, Judge][] = [
  [/;/, () => 'separates'],
  [/,(?: or | and )?/i, judgeComma],
  [OR, judgeOr],
  [/\s*\/\s*/, judgeSign],
  [/\s*[+&]\s*| and /i, judgeSign],
  [/ /, judgeSpace],
];

/** Makes the error for a cell that could be one name or several. */
type Doubt = (cell: string) => Error;

/** Maps each distinct cell to its names. */
export function splitCells(cells: string[], doubt: Doubt): Map<string, string[]> {
  const distinct = [...new Set(cells)];
  const names = new Map(distinct.map((cell) => [cell, listItems(cell) ?? split(cell, BAR)]));
  // Bars and lists are explicit, so only other cells are open to another reading.
  const open = distinct.filter((cell) => !cell.includes('|') && !LIST.test(cell));
  const namesOf = (cell: string): string[] => names.get(cell) as string[];
  const explicit = distinct.filter((cell) => cell.includes('|') || LIST.test(cell));
  const settled = new Set(explicit.flatMap(namesOf).map(fold));

  for (const [separator, judge] of MARKS) {
    const divides = (name: string): boolean => !settled.has(fold(name)) && split(name, separator).length > 1;
    const joined = [...new Set(open.flatMap(namesOf).filter(divides))];
    if (joined.length === 0) continue;
    const alone = new Set([...names.values()].flat().map(fold));
    const lists = joined.map((name) => split(name, separator).map(fold));
    const verdict = judge(lists, alone);
    if (verdict === 'in names') continue;
    if (verdict !== 'separates') {
      throw doubt(open.find((cell) => namesOf(cell).includes(joined[verdict])) as string);
    }
    for (const cell of open) {
      names.set(
        cell,
        namesOf(cell).flatMap((name) => (divides(name) ? split(name, separator) : [name])),
      );
    }
  }
  // "cat," is cat.
  for (const cell of open)
    names.set(
      cell,
      namesOf(cell).map((name) => name.replace(/^[;, ]+(?=[^;, ])|(?<=[^;, ])[;, ]+$/g, '')),
    );
  return names;
}

/** A number is the index of a list that could be read either way. */
type Verdict = 'separates' | 'in names' | number;

/** Takes the parts of each name that has the mark, and the names that have none. */
type Judge = (lists: string[][], alone: Set<string>) => Verdict;

/** The place that each part takes in each of its lists. */
function placesIn(lists: string[][]): Map<string, number[]> {
  const places = new Map<string, number[]>();
  for (const list of lists) for (const [place, part] of list.entries()) addTo(places, part, place);
  return places;
}

function moves(places: number[]): boolean {
  return new Set(places).size > 1;
}

/** A true candidate also stands alone, or turns up at different places in the lists. */
function judgeComma(commaLists: string[][], alone: Set<string>): Verdict {
  // "cat, fox or dog" is a list of three.
  const lists = commaLists.map((list) => list.flatMap((part) => split(part, OR)));
  const places = placesIn(lists);
  const known = new Set(
    [...places].filter(([part, at]) => alone.has(part) || moves(at)).map(([part]) => part),
  );
  if (known.size === 0) return 'in names';
  return 2 * known.size > places.size
    ? 'separates'
    : lists.findIndex((list) => list.some((part) => known.has(part)));
}

/** Among candidate labels, "cat or dog" is never plainly one class. */
function judgeOr(lists: string[][], alone: Set<string>): Verdict {
  const verdict = judgeComma(lists, alone);
  return verdict === 'in names' ? 0 : verdict;
}

/**
 * Loose marks separate only names that all stand alone elsewhere. One "orange juice" proves nothing.
 * Where no name is made of such parts, lists still show by most of their parts `recurring`.
 */
function judgeLoose(
  lists: string[][],
  alone: Set<string>,
  recurring: (places: number[]) => boolean,
): Verdict {
  const isCompound = (list: string[]): boolean => list.every((part) => alone.has(part));
  const several = lists.length >= 3;
  if (lists.some(isCompound))
    return several && lists.every(isCompound) ? 'separates' : lists.findIndex(isCompound);
  const places = [...placesIn(lists).values()];
  return several && 2 * places.filter(recurring).length > places.length ? 0 : 'in names';
}

function judgeSign(lists: string[][], alone: Set<string>): Verdict {
  return judgeLoose(lists, alone, (places) => places.length > 1);
}

/** Words recur in "red fox" and "red deer" too, but keep their places. */
function judgeSpace(lists: string[][], alone: Set<string>): Verdict {
  return judgeLoose(lists, alone, moves);
}

function split(text: string, separator: RegExp): string[] {
  return text.split(separator).map(tidy).filter(Boolean);
}

/** The items of a list as Python or JSON prints it: ['cat', 'dog'] or [3, 5]. */
function listItems(cell: string): string[] | undefined {
  const match = LIST.exec(cell);
  if (!match) return undefined;
  const inside = match[1] ?? match[2];
  const quoted = [...inside.matchAll(/'([^']*)'|"([^"]*)"/g)].map((item) => tidy(item[1] ?? item[2]));
  return /^\s*['"]/.test(inside)
    ? quoted.filter(Boolean)
    : split(inside, /^[\d\s]*$/.test(inside) ? /\s/ : /[,;|]/);
}
