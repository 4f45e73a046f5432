// The files in a folder, a zip, a tar or a tar.gz. An archive is known by its bytes, not its name.
import { stat } from 'node:fs/promises';
import { messageOf, UserError } from '../../errors.js';
import { readHead, streamFile } from './bytes.js';
import { type EntryFilter, type FileEntry, SourceError } from './entry.js';
import { folderEntries } from './folder.js';
import { tarEntries } from './tar.js';
import { zipEntries } from './zip.js';

/** Returns undefined for a file that is no archive. */
export async function listFiles(
  path: string,
  filter: EntryFilter,
): Promise<AsyncIterable<FileEntry> | undefined> {
  const stats = await stat(path);
  if (stats.isDirectory()) return folderEntries(path, filter);
  if (!stats.isFile()) throw new SourceError(path, 'it is not a regular file or a folder.');
  const head = await readHead(path);
  if (head.toString('latin1', 257, 262) === 'ustar') return tarEntries(streamFile(path), filter);
  if (head.toString('latin1', 0, 2) === 'PK') return zipEntries(path, filter);
  return undefined;
}

/** Turns whatever stopped the reading of a source into a message that names it. */
export function sourceFault(path: string, error: unknown): UserError {
  if (error instanceof UserError) return error;
  const { code, syscall, path: failedPath } = error as NodeJS.ErrnoException;
  if (code === 'ENOENT' && failedPath === path)
    return new SourceError(path, 'there is no such file or folder.');
  return new SourceError(
    path,
    syscall ? messageOf(error) : `it is truncated or damaged (${messageOf(error)}).`,
  );
}
