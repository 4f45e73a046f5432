// What a path says about a model, without reading it.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { UserError } from '../errors.js';
import { MODEL_FILES } from './metadata.js';

const FILE_NAMES: string[] = Object.values(MODEL_FILES);

export function isFolder(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new UserError(`There is no model at ${path}`);
  return stats.isDirectory();
}

export function isModelFolder(path: string): boolean {
  return FILE_NAMES.some((name) => existsSync(join(path, name)));
}

/** The folder's name. A file that was given a name of its own keeps it. */
export function modelName(path: string): string {
  const full = resolve(path);
  if (isFolder(path)) return basename(full);
  return FILE_NAMES.includes(basename(full)) ? basename(dirname(full)) : parse(full).name;
}
