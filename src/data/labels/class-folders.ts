import { UserError } from '../../errors.js';
import { pathParts, sharedFolderCount } from '../text.js';
import type { Assignment } from './match-images.js';

/** Each image's class is its top folder, below any folders that wrap the whole source. */
export function labelsFromFolders(source: string, names: string[]): Assignment {
  const paths = names.map(pathParts);
  const depth = sharedFolderCount(paths);
  const folders = paths.map((parts) => parts.slice(depth, -1));
  if (new Set(folders.flatMap((parts) => parts.slice(0, 1))).size < 2) {
    throw new UserError(
      `${source} has no labels. Give a label file with --labels, or put each class's images in its own folder.`,
    );
  }
  // In train/cat and test/cat the inner folder is the class; in cat/2023 and dog/2023 it is the outer.
  const parents = new Map<string, string>();
  for (const [outer, inner] of folders.filter((parts) => parts.length > 1)) {
    const other = parents.get(inner) ?? outer;
    if (other !== outer) {
      throw new UserError(
        `${source} has both ${other}/${inner} and ${outer}/${inner}, so either level could be the class. Name the folder that holds the class folders, or give --labels.`,
      );
    }
    parents.set(inner, outer);
  }
  return {
    labels: folders.map((parts) => parts.slice(0, 1)),
    unlabelledDetail: 'not in a class folder',
    problems: [],
  };
}
