// Models to serve. Speed does not depend on the weights, but an int8 file is only written for a network that
// is sure of its answers. So each learns briefly to tell two unlike classes apart.
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { openImages } from '#dist/data/images.js';
import { MODEL_FILES } from '#dist/model/metadata.js';
import { OODSCREEN, run } from '../run.js';

export const THUMBNAIL_NETWORKS = ['resnet20', 'resnet34'] as const;
/** These take 224 px, and the model's time hides all else, so they run only one kind of image. */
const PHOTO_NETWORKS = ['dinov2-small', 'resnet18-imagenet'] as const;
export const NETWORKS = [...THUMBNAIL_NETWORKS, ...PHOTO_NETWORKS] as const;
export type Network = (typeof NETWORKS)[number];

export function takesPhotos(network: Network): boolean {
  return PHOTO_NETWORKS.some((name) => name === network);
}

const EASY_CLASSES = ['frog', 'ship'];
const EASY_IMAGES = 300;
/** Enough of each other class to keep all ten outputs. */
const OTHER_IMAGES = 1;
const RECIPE = '--method d2cnn --epochs 4 --batch-size 40 --learning-rate 0.001 --synthetic-weight 0';

/** Class folders of images that have a single candidate. */
async function writeEasySubset(data: string, folder: string): Promise<void> {
  const rows = parse(await readFile(join(data, 'train.csv')));
  const candidates = new Map(rows.map(([name, labels]) => [name, labels]));
  const counts = new Map<string, number>();
  for await (const { name, read } of openImages(join(data, 'train.tar'))) {
    const label = candidates.get(name) as string;
    const count = counts.get(label) ?? 0;
    if (label.includes('|') || count >= (EASY_CLASSES.includes(label) ? EASY_IMAGES : OTHER_IMAGES)) continue;
    counts.set(label, count + 1);
    await mkdir(join(folder, label), { recursive: true });
    await writeFile(join(folder, label, name), (await read()) as Uint8Array);
  }
}

/** Trains the network unless `models` holds it, and returns its folder. */
export async function prepareModel(
  network: Network,
  { data, models, work }: Record<'data' | 'models' | 'work', string>,
): Promise<string> {
  const folder = join(models, network);
  if (!existsSync(join(folder, MODEL_FILES.fp32))) {
    const subset = join(work, 'easy-subset');
    await writeEasySubset(data, subset);
    const recipe = takesPhotos(network) ? [] : RECIPE.split(' ');
    await run([...OODSCREEN, 'train', subset, '--out', folder, '--backbone', network, ...recipe]);
  }
  if (!existsSync(join(folder, MODEL_FILES.int8))) {
    throw new Error(`${folder} has no ${MODEL_FILES.int8}. Put a ${network} that trained for longer there.`);
  }
  return folder;
}
