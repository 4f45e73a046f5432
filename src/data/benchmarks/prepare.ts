// Writes a public benchmark as archives of PNG files with label files.
import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { pack } from 'tar-stream';
import { UserError } from '../../errors.js';
import { encodePng } from '../../image/encode.js';
import { checkWritableFolder } from '../../writable-folder.js';
import { formatCsv } from '../csv.js';
import { sourceFault } from '../sources/files.js';
import { recordName } from '../sources/records.js';
import { type Ambiguity, generateCandidates } from './candidates.js';
import type { Benchmark, Example, Split } from './catalogue.js';
import { type DownloadProgress, loadOfficialFiles } from './official-files.js';
import { readVotes } from './votes.js';

const OUTPUTS = ['train.tar', 'test.tar', 'train-truth.csv', 'test.csv', 'train.csv'];

export interface PrepareOptions {
  out: string;
  /** A folder or archive with the official files. Without it they are downloaded. */
  from?: string;
  /** How to generate candidate sets, or a file of real votes. */
  candidates: Ambiguity | { votes: string };
  seed: number;
  /** Replace files that `out` already holds. */
  overwrite?: boolean;
  onDownload?: DownloadProgress;
}

export interface PreparedBenchmark extends Record<Split, number> {
  classes: string[];
  meanCandidates: number;
}

export async function prepareBenchmark(
  benchmark: Benchmark,
  options: PrepareOptions,
): Promise<PreparedBenchmark> {
  const { out, from, candidates, seed } = options;
  checkWritableFolder(out);
  const taken = OUTPUTS.map((name) => join(out, name)).find(existsSync);
  if (taken && !options.overwrite) {
    throw new UserError(
      `${taken} already exists. Choose another --out folder, or replace it with --overwrite.`,
    );
  }
  const file = await loadOfficialFiles(benchmark, from, options.onDownload);
  const classes = benchmark.classes(file);
  const examples: Record<Split, Example[]> = { train: [], test: [] };
  try {
    for (const split of ['train', 'test'] as const) {
      for await (const example of benchmark.examples(file, split)) {
        if (example.label >= classes.length) throw new Error(`label ${example.label} has no name`);
        examples[split].push(example);
      }
    }
  } catch (error) {
    throw sourceFault(from ?? 'the download', error);
  }
  const truth = (split: Split): number[][] => examples[split].map(({ label }) => [label]);
  const sets =
    'votes' in candidates
      ? await readVotes(candidates.votes, classes, examples.train.length)
      : generateCandidates(truth('train').flat(), classes.length, candidates, seed);

  await mkdir(out, { recursive: true });
  const staging = await mkdtemp(join(out, '.partial-'));
  try {
    await writeImages(staging, 'train', examples.train);
    await writeImages(staging, 'test', examples.test);
    await writeFile(join(staging, 'train.csv'), labelTable('train', sets, classes));
    await writeFile(join(staging, 'train-truth.csv'), labelTable('train', truth('train'), classes));
    await writeFile(join(staging, 'test.csv'), labelTable('test', truth('test'), classes));
    for (const name of OUTPUTS) await rename(join(staging, name), join(out, name));
  } finally {
    await rm(staging, { recursive: true });
  }
  const meanCandidates = sets.flat().length / sets.length;
  return { train: examples.train.length, test: examples.test.length, classes, meanCandidates };
}

/** The split is in the name so that one split's label file matches nothing in the other. */
function imageName(split: Split, index: number, count: number): string {
  return `${split}-${recordName(index, count)}.png`;
}

function labelTable(split: Split, sets: number[][], classes: string[]): string {
  const rows = sets.map((set, index) => [
    imageName(split, index, sets.length),
    set.map((label) => classes[label]).join('|'),
  ]);
  return formatCsv([['image', 'labels'], ...rows]);
}

async function writeImages(folder: string, split: Split, examples: Example[]): Promise<void> {
  const archive = pack();
  async function fill(): Promise<void> {
    for (const [index, { image }] of examples.entries()) {
      // A fixed date makes the archive the same on every run.
      const header = { name: imageName(split, index, examples.length), mtime: new Date(0) };
      const png = await encodePng(image);
      await new Promise((written) => archive.entry(header, png, written));
    }
    archive.finalize();
  }
  fill().catch((error) => archive.destroy(error));
  await pipeline(
    archive as AsyncIterable<Buffer>,
    createWriteStream(join(folder, `${split}.tar`), { highWaterMark: 2 ** 20 }),
  );
}
