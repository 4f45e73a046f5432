import { UserError } from '../../errors.js';
import { matchClasses } from '../labels/class-names.js';
import { labelError, readTable } from '../labels/table.js';
import { fold } from '../text.js';

const VOTE_HEADER = /^(annotator|vote|random_label)[ _]?\d*$/;

/** Reads people's votes for each training image, such as CIFAR-10N's. An image's set is their union. */
export async function readVotes(path: string, classes: string[], imageCount: number): Promise<number[][]> {
  const [header, ...rows] = await readTable(path);
  const headings = header.cells.map(fold);
  const indexColumn = headings.indexOf('index');
  const voteColumns = [...headings.keys()].filter((column) => VOTE_HEADER.test(headings[column]));
  if (indexColumn < 0 || voteColumns.length === 0) {
    throw labelError(path, header, 'the header must be like index,annotator1,annotator2.');
  }
  const sets = Array.from({ length: imageCount }, () => new Set<number>());
  for (const row of rows) {
    const index = row.cells[indexColumn];
    if (!/^\d+$/.test(index) || Number(index) >= imageCount) {
      throw labelError(path, row, `"${index}" is not an index from 0 to ${imageCount - 1}.`);
    }
    const votes = voteColumns.map((column) => row.cells[column]).filter(Boolean);
    for (const [position, label] of matchClasses(votes, classes).entries()) {
      if (label < 0)
        throw labelError(path, row, `"${votes[position]}" is not one of the data set's classes.`);
      sets[Number(index)].add(label);
    }
  }
  const unvoted = sets.findIndex((set) => set.size === 0);
  if (unvoted >= 0) throw new UserError(`${path} has no vote for the image with index ${unvoted}.`);
  return sets.map((set) => [...set].sort((a, b) => a - b));
}
