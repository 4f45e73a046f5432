// What the training loop reads its inputs from.
import type { RawImage } from '../image/preprocessing.js';
import { createRandom, type Random } from '../random.js';
import { augment } from './augment.js';
import type { Settings } from './settings.js';
import { paintSynthetic } from './synthetic.js';

/** One way of seeing a shard's images. Views with one augmentation differ only by their turns. */
export interface View {
  augmentation: Settings['augmentation'];
  /** Quarter turns. */
  turns?: number;
  /** The share of the shard's images to take, from the first. All by default. */
  share?: number;
}

export interface Examples {
  /** The shape of one example. */
  shape: number[];
  type: 'uint8' | 'float32';
  /** The only examples that can be seen turned. All, if absent. */
  turnable?: ReadonlySet<number>;
  write(target: Uint8Array | Float32Array, index: number, view: View, epoch: number): void;
  /** Writes an example that belongs to no class. */
  writeSynthetic(target: Uint8Array | Float32Array, random: Random): void;
}

/** Those of `indices` that can be seen turned. */
export function turnableAmong({ turnable }: Examples, indices: number[]): number[] {
  return indices.filter((index) => turnable?.has(index) ?? true);
}

export function imageExamples(
  pixelsOf: (index: number) => Uint8Array,
  { size, channels, seed, flip }: Pick<Settings, 'size' | 'channels' | 'seed' | 'flip'>,
): Examples {
  const square = (data: Uint8Array | Float32Array): RawImage => ({
    data: data as Uint8Array,
    width: size,
    height: size,
    channels,
  });
  return {
    shape: [size, size, channels],
    type: 'uint8',
    write(target, index, { augmentation, turns = 0 }, epoch) {
      const random = createRandom(seed, epoch, index, Number(augmentation === 'strong'));
      // Alternating shows each image both ways in any two epochs, which random flips do only half the time.
      const mirrored = flip && augmentation !== 'none' && (index + epoch) % 2 === 1;
      augment(square(target), pixelsOf(index), { augmentation, mirrored, turns }, random);
    },
    writeSynthetic: (target, random) => paintSynthetic(square(target), random),
  };
}
