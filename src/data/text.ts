// How names are compared. Nothing here depends on the machine's locale.

export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** Composes accents, drops invisible spaces and collapses the visible ones. */
export function tidy(text: string): string {
  return text
    .replace(/[\u200b\u2060\ufeff]/g, '')
    .normalize('NFC')
    .replace(/\s+/g, ' ')
    .trim();
}

/** Two names that fold alike are one name. Data frames write the class 3 as 3.0 in a column with gaps. */
export function fold(text: string): string {
  return tidy(text.normalize('NFKC'))
    .toLowerCase()
    .replace(/^(\d+)\.0$|(\p{L})\.$/u, '$1$2');
}

/** The folders and file name of a POSIX or Windows path. */
export function pathParts(path: string): string[] {
  return path
    .normalize('NFC')
    .split(/[\\/]/)
    .filter((part) => part !== '' && part !== '.');
}

/** How many leading folders all the paths share, as when an archive wraps its contents in one. */
export function sharedFolderCount(paths: string[][]): number {
  let depth = 0;
  const shares = (parts: string[]): boolean => parts.length > depth + 1 && parts[depth] === paths[0][depth];
  while (paths.length > 0 && paths.every(shares)) depth++;
  return depth;
}

export function addTo<Key, Value>(groups: Map<Key, Value[]>, key: Key, value: Value): void {
  const group = groups.get(key);
  if (group) group.push(value);
  else groups.set(key, [value]);
}
