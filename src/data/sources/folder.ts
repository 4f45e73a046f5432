import { readFileSync, statSync } from 'node:fs';
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, UserError } from '../../errors.js';
import { compareText } from '../text.js';
import { type EntryFilter, type FileEntry, tooLarge } from './entry.js';

/** Below this size, trips to the thread pool cost more than the read. */
const SMALL_FILE_BYTES = 64 * 1024;

export function looseFile(path: string, name: string, maxBytes: number): FileEntry {
  return {
    name,
    async read() {
      try {
        const stats = statSync(path);
        if (!stats.isFile()) throw new UserError('It is not a regular file.');
        if (stats.size > maxBytes) throw tooLarge(stats.size, maxBytes);
        return stats.size < SMALL_FILE_BYTES ? readFileSync(path) : await readFile(path);
      } catch (error) {
        throw error instanceof UserError ? error : new UserError(messageOf(error));
      }
    },
  };
}

/** Walks a folder in name order. Links are followed, except to a folder that the walk is already inside. */
export async function* folderEntries(
  folder: string,
  filter: EntryFilter,
  prefix = '',
  ancestors: string[] = [],
): AsyncGenerator<FileEntry> {
  const real = await realpath(folder);
  if (ancestors.includes(real)) return;
  const children = await readdir(folder, { withFileTypes: true });
  for (const child of children.sort((a, b) => compareText(a.name, b.name))) {
    const path = join(folder, child.name);
    const name = prefix + child.name;
    // A broken link counts as a file, so that reading it reports the fault.
    const target = child.isSymbolicLink() ? await stat(path).catch(() => child) : child;
    if (target.isDirectory()) yield* folderEntries(path, filter, `${name}/`, [...ancestors, real]);
    else if (filter.wants(name)) yield looseFile(path, name, filter.maxBytes);
  }
}
