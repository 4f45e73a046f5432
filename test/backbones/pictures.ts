// Pictures that even random features tell apart: each class is a tint, under blotches that vary from image to image.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encodePng } from '../../src/image/encode.js';
import { createRandom, randomInteger } from '../../src/random.js';
import { folderOf, newFolder } from '../data/helpers.js';

export const CLASSES = ['red', 'green', 'blue'];
const CELLS = 4;

/** Without `sky`, every quarter turn of a picture is as likely as the picture. */
export function pictures(count, { side = 28, seed = 1, sky = false } = {}) {
  const random = createRandom(seed);
  return Array.from({ length: count }, (_, index) => {
    const label = index % 3;
    const blotches = Array.from({ length: CELLS * CELLS * 3 }, () => 70 * random());
    const data = Uint8Array.from({ length: side * side * 3 }, (_, cell) => {
      const [channel, pixel] = [cell % 3, Math.floor(cell / 3)];
      const [x, y] = [pixel % side, Math.floor(pixel / side)].map((place) =>
        Math.floor((place * CELLS) / side),
      );
      return (
        30 +
        blotches[(y * CELLS + x) * 3 + channel] +
        (channel === label ? 70 : 0) +
        (sky && y === 0 ? 80 : 0)
      );
    });
    const candidates = random() < 0.4 ? [label] : [label, (label + 1 + randomInteger(random, 2)) % 3];
    const image = { data, width: side, height: side, channels: 3 };
    return { name: `${String(index).padStart(4, '0')}.png`, label: CLASSES[label], candidates, image };
  });
}

/** The options of `train` that name these examples. */
export async function writeSet(examples) {
  const images = folderOf(
    await Promise.all(examples.map(async ({ name, image }) => [name, await encodePng(image)])),
  );
  const labels = join(newFolder(), 'labels.csv');
  const rows = examples.map(
    ({ name, candidates }) => `${name},${candidates.map((label) => CLASSES[label]).join('|')}`,
  );
  writeFileSync(labels, ['image,labels', ...rows].join('\n'));
  return { images, labels, device: 'cpu' };
}
