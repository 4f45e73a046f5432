// Training speed beside PyTorch's, and our peak memory over a whole run.
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { loadLabelledSet } from '#dist/data/labelled-set.js';
import { usableCpus } from '#dist/runtime/cpus.js';
import type { Bench } from '../bench.js';
import { TRAINERS } from '../options.js';
import type { Figures } from '../results.js';
import { benchPath, runForJson } from '../run.js';
import { US } from '../servers/contenders.js';

/** A step takes a fifth of a second, so training runs are longer than serving ones. */
const LONGER = 2.5;
/** Or else glibc returns each large tensor to the kernel, and PyTorch faults it in again at every step. */
const KEEP_FREED_MEMORY = ['MALLOC_MMAP_MAX_=0', `MALLOC_TRIM_THRESHOLD_=${2 ** 32}`];

function trainOurs({ options: { data, work } }: Bench, seconds: number): Promise<Figures> {
  const worker = benchPath('dist/parts/training-worker.js');
  return runForJson([process.execPath, worker, data, join(work, 'trained'), String(seconds)]);
}

/** The same pixels and candidates that we train on, as flat files. */
async function rawTrainingSet({ options: { data, work } }: Bench): Promise<string[]> {
  const files = ['pixels.bin', 'candidates.bin'].map((name) => join(work, name));
  if (files.every(existsSync)) return files;
  const { names, pixels, candidates } = await loadLabelledSet(join(data, 'train.tar'), {
    labels: join(data, 'train.csv'),
    preprocessing: { width: 32, height: 32, channels: 3, fit: 'crop' },
  });
  await writeFile(files[0], Buffer.concat(names.map((_, index) => pixels.get(index))));
  await writeFile(files[1], candidates);
  pixels.close();
  return files;
}

async function trainTorch(bench: Bench, precision: string, seconds: number): Promise<Figures> {
  const python = bench.options.torchPython ?? (await bench.python('training'));
  const args = [...(await rawTrainingSet(bench)), precision, String(usableCpus()), String(seconds)];
  return runForJson(['env', ...KEEP_FREED_MEMORY, python, benchPath('peers/train.py'), ...args]);
}

export async function measureTraining(bench: Bench): Promise<void> {
  const seconds = LONGER * bench.options.seconds;
  for (let round = 0; round < bench.options.rounds; round++) {
    for (const trainer of bench.chosen(TRAINERS)) {
      for (const precision of trainer === US ? ['fp32'] : ['fp32', 'bf16']) {
        const { rate } = await (trainer === US
          ? trainOurs(bench, seconds)
          : trainTorch(bench, precision, seconds));
        bench.results.record({ part: 'training', trainer, precision }, { rate });
      }
    }
  }
}

/** Loading, one epoch and the export: every stage that holds memory. */
export async function measureEpoch(bench: Bench): Promise<void> {
  bench.results.record({ part: 'epoch' }, await trainOurs(bench, Number.POSITIVE_INFINITY));
}
