// Random changes to a square image that leave its class alone.
import type { RawImage } from '../image/preprocessing.js';
import { type Random, randomInteger } from '../random.js';
import type { Settings } from './settings.js';

export interface Change {
  /** `weak` shifts by up to a sixteenth of the side. `strong` shifts by an eighth, changes the light and erases a patch. */
  augmentation: Settings['augmentation'];
  mirrored: boolean;
  /** Anticlockwise quarter turns, applied last. */
  turns: number;
}

const SHIFT_SHARE = { none: 0, weak: 1 / 16, strong: 1 / 8 };
const ERASED_SHARE = 3 / 8;

/** For each position along an axis, where its pixel comes from. Past the edge, the image reflects. */
function shiftedPositions(side: number, reach: number, random: Random): number[] {
  const shift = randomInteger(random, 2 * reach + 1) - reach;
  const positions: number[] = [];
  for (let position = 0; position < side; position++) {
    positions.push(side - 1 - Math.abs(side - 1 - Math.abs(position + shift)));
  }
  return positions;
}

function relitAndErased(
  source: Uint8Array,
  { width: side, channels }: RawImage,
  random: Random,
): Uint8ClampedArray {
  const contrast = 0.75 + 0.5 * random();
  const brightness = 128 * (1 - contrast) + 48 * (random() - 0.5);
  const pixels = new Uint8ClampedArray(source.length);
  for (let index = 0; index < source.length; index++) pixels[index] = source[index] * contrast + brightness;
  const patch = Math.round(side * ERASED_SHARE);
  const [top, left] = [0, 1].map(() => randomInteger(random, side) - (patch >> 1));
  for (let y = Math.max(top, 0); y < Math.min(top + patch, side); y++) {
    pixels.fill(
      128,
      (y * side + Math.max(left, 0)) * channels,
      (y * side + Math.min(left + patch, side)) * channels,
    );
  }
  return pixels;
}

export function augment(
  target: RawImage,
  source: Uint8Array,
  { augmentation, mirrored, turns }: Change,
  random: Random,
): void {
  const { data, width: side, channels } = target;
  const pixels = augmentation === 'strong' ? relitAndErased(source, target, random) : source;
  const reach = Math.round(side * SHIFT_SHARE[augmentation]);
  let rows = shiftedPositions(side, reach, random).map((y) => y * side * channels);
  let columns = shiftedPositions(side, reach, random).map((x) => x * channels);
  if (mirrored) columns.reverse();
  for (let turn = 0; turn < turns; turn++) [rows, columns] = [columns.reverse(), rows];
  let next = 0;
  for (const row of rows) {
    for (const column of columns) {
      for (let channel = 0; channel < channels; channel++) data[next++] = pixels[row + column + channel];
    }
  }
}
