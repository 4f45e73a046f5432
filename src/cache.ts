import { mkdirSync } from 'node:fs';
import { resolve } from 'node:path';
import envPaths from 'env-paths';

/** Creates a folder in the user's cache, which OODSCREEN_CACHE moves, and returns its path. */
export function cacheFolder(name: string): string {
  const folder = resolve(process.env.OODSCREEN_CACHE || envPaths('oodscreen', { suffix: '' }).cache, name);
  mkdirSync(folder, { recursive: true });
  return folder;
}
