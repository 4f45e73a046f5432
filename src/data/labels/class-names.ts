// One class may be spelled several ways.
import { addTo, compareText, fold } from '../text.js';

/** "red_fox" and "red-fox" are "red fox", and the guess "fox?" is a vote for fox. */
function foldClass(name: string): string {
  return fold(name)
    .replace(/(?<=\p{L})[_-](?=\p{L})/gu, ' ')
    .replace(/(?<=\p{L}{2}) ?\?+$/u, '');
}

/** For each name, its index in `labels` whatever its letter case, spacing or accent encoding, or -1. */
export function matchClasses(names: string[], labels: string[]): number[] {
  const folded = labels.map(foldClass);
  return names.map((name) =>
    labels.includes(name) ? labels.indexOf(name) : folded.indexOf(foldClass(name)),
  );
}

/** Groups the spellings of each class, the most common first. */
export function groupSpellings(uses: string[]): string[][] {
  const counts = new Map<string, number>();
  for (const name of uses) counts.set(name, (counts.get(name) ?? 0) + 1);
  // A guess never names the class. A tie goes to the plainer spelling: the one with fewer bytes, then the one in lower case.
  const ranked = [...counts].sort(
    ([a, aUses], [b, bUses]) =>
      Number(a.endsWith('?')) - Number(b.endsWith('?')) ||
      bUses - aUses ||
      Buffer.byteLength(a) - Buffer.byteLength(b) ||
      compareText(b, a),
  );
  const groups = new Map<string, string[]>();
  for (const [name] of ranked) addTo(groups, foldClass(name), name);
  return [...groups.values()];
}
