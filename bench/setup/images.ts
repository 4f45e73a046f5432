// The request bodies: many distinct files of each kind, made once.
import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import sharp from 'sharp';
import { openImages } from '#dist/data/images.js';
import { createRandom, randomInteger } from '#dist/random.js';

export const IMAGE_KINDS = ['png', 'vga', '12mp'] as const;
export type ImageKind = (typeof IMAGE_KINDS)[number];
export const IMAGE_TITLES: Record<ImageKind, string> = {
  png: '32 px PNG',
  vga: '640×480 JPEG',
  '12mp': '12 MP JPEG',
};

const PNG_COUNT = 2000;
const MOSAICS = {
  vga: { width: 640, height: 480, count: 256 },
  '12mp': { width: 4000, height: 3000, count: 24 },
};
const TILE = 224;
const TILE_COUNT = 300;

async function* firstFiles(source: string, count: number): AsyncGenerator<Uint8Array> {
  let taken = 0;
  for await (const { read } of openImages(source)) {
    if (taken++ === count) return;
    yield (await read()) as Uint8Array;
  }
}

/** Tiles keep a photo's detail in every block. An enlarged photo would be too small a file, and too cheap to decode. */
async function* mosaics(photos: string, kind: keyof typeof MOSAICS): AsyncGenerator<Uint8Array> {
  const { width, height, count } = MOSAICS[kind];
  const tiles: Buffer[] = [];
  for await (const file of firstFiles(photos, TILE_COUNT)) {
    tiles.push(await sharp(file).resize(TILE, TILE).removeAlpha().toColourspace('srgb').raw().toBuffer());
  }
  const random = createRandom(width);
  const pixels = Buffer.alloc(width * height * 3);
  for (let index = 0; index < count; index++) {
    for (let top = 0; top < height; top += TILE) {
      for (let left = 0; left < width; left += TILE) {
        const tile = tiles[randomInteger(random, tiles.length)];
        for (let y = 0; y < Math.min(TILE, height - top); y++) {
          const from = 3 * TILE * y;
          tile.copy(pixels, 3 * ((top + y) * width + left), from, from + 3 * Math.min(TILE, width - left));
        }
      }
    }
    yield await sharp(pixels, { raw: { width, height, channels: 3 } })
      .jpeg({ quality: 85 })
      .toBuffer();
  }
}

export interface Bodies {
  kind: ImageKind;
  /** Holds files named 1, 2, 3 and so on. */
  folder: string;
  paths: string[];
}

export async function prepareBodies(
  kind: ImageKind,
  { data, photos, work }: { data: string; photos?: string; work: string },
): Promise<Bodies> {
  const folder = join(work, 'images', kind);
  if (!existsSync(folder)) {
    if (kind !== 'png' && !photos) throw new Error('The JPEG cases need --photos.');
    const files =
      kind === 'png' ? firstFiles(join(data, 'test.tar'), PNG_COUNT) : mosaics(photos as string, kind);
    const draft = `${folder}.partial`;
    await mkdir(draft, { recursive: true });
    let count = 0;
    for await (const file of files) await writeFile(join(draft, String(++count)), file);
    await rename(draft, folder);
  }
  return { kind, folder, paths: (await readdir(folder)).map((name) => join(folder, name)) };
}
