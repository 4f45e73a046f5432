import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { UserError } from './errors.js';

/** Refuses, before any slow work and without making it, a folder that results could not be written to. */
export function checkWritableFolder(folder: string): void {
  if (!folder) throw new UserError('The folder to write has no name. Give one with --out.');
  let nearest = folder;
  while (!existsSync(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  if (!statSync(nearest).isDirectory())
    throw new UserError(`Cannot write into ${folder}: ${nearest} is a file, not a folder.`);
  accessSync(nearest, constants.W_OK);
}
