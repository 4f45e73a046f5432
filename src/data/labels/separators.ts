// Splits cells into class names. A bar always separates. Other marks also occur inside names, as in
// "T-shirt/top" or "tench, Tinca tinca", so the file as a whole decides.
import { addTo, fold, tidy } from '../text.js';

const BAR = /[|\r\n]/;
const LIST = /^\[(.*)\]$|^[({]\s*(['"].*)[)}]$/s;
const OR = / or /i;
const LOOSE_SEPARATORS = [OR, /\s*\/\s*/, /\s*[+&]\s*/, / /];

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

  for (const separator of [/;/, /,/, ...LOOSE_SEPARATORS]) {
    const divides = (name: string): boolean => !settled.has(fold(name)) && split(name, separator).length > 1;
    const joined = [...new Set(open.flatMap(namesOf).filter(divides))];
    if (joined.length === 0) continue;
    const alone = new Set([...names.values()].flat().map(fold));
    const lists = joined.map((name) => split(name, separator).map(fold));
    const verdict = LOOSE_SEPARATORS.includes(separator)
      ? judgeLoose(lists, alone, separator)
      : separator.test(';')
        ? 'separates'
        : judgeComma(lists, alone);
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

/** A true candidate also stands alone, or turns up at different places in the lists. */
function judgeComma(lists: string[][], alone: Set<string>): Verdict {
  const places = new Map<string, number[]>();
  for (const list of lists) for (const [place, part] of list.entries()) addTo(places, part, place);
  const known = new Set(
    [...places].filter(([part, at]) => alone.has(part) || new Set(at).size > 1).map(([part]) => part),
  );
  if (known.size === 0) return 'in names';
  return 2 * known.size > places.size
    ? 'separates'
    : lists.findIndex((list) => list.some((part) => known.has(part)));
}

/** These marks separate only names that all stand alone elsewhere. One "orange juice" proves nothing. */
function judgeLoose(lists: string[][], alone: Set<string>, separator: RegExp): Verdict {
  const isCompound = (list: string[]): boolean => list.every((part) => alone.has(part));
  if (!lists.some(isCompound)) return 'in names';
  const enough = separator === OR || lists.length >= 3;
  return enough && lists.every(isCompound) ? 'separates' : lists.findIndex(isCompound);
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
