import { expect, test } from 'vitest';
import { createRandom } from '../../src/random.js';
import { augment } from '../../src/train/augment.js';
import { imageExamples } from '../../src/train/examples.js';

function changed(source, side, change, seed = 0) {
  const data = new Uint8Array(source.length);
  const image = { data, width: side, height: side, channels: source.length / side ** 2 };
  augment(image, source, { augmentation: 'none', mirrored: false, turns: 0, ...change }, createRandom(seed));
  return [...data];
}

test('turns are anticlockwise quarter turns, after the mirror', () => {
  const source = Uint8Array.of(1, 2, 3, 4);
  expect([0, 1, 2, 3].map((turns) => changed(source, 2, { turns }))).toEqual([
    [1, 2, 3, 4],
    [2, 4, 1, 3],
    [4, 3, 2, 1],
    [3, 1, 4, 2],
  ]);
  expect(changed(source, 2, { mirrored: true, turns: 1 })).toEqual([1, 3, 2, 4]);
  const colour = Uint8Array.from(Array(12).keys());
  expect(changed(colour, 2, { mirrored: true })).toEqual([3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8]);
});

test('weak augmentation reaches every shift of up to a sixteenth, and reflects at the edges', () => {
  const columns = Uint8Array.from({ length: 32 * 32 }, (_, pixel) => pixel % 32);
  const starts = Array.from({ length: 60 }, (_, seed) =>
    changed(columns, 32, { augmentation: 'weak' }, seed).slice(0, 4).join(),
  );
  expect([...new Set(starts)].sort()).toEqual(['0,1,2,3', '1,0,1,2', '1,2,3,4', '2,1,0,1', '2,3,4,5']);
});

test.each(['weak', 'strong'])('the turned views of an image share one %s augmentation', (augmentation) => {
  const source = Uint8Array.from({ length: 256 }, (_, pixel) => pixel);
  const examples = imageExamples(() => source, { size: 16, channels: 1, seed: 3, flip: true });
  const [upright, halfTurned] = [0, 2].map((turns) => {
    const target = new Uint8Array(256);
    examples.write(target, 4, { augmentation, turns }, 1);
    return target;
  });
  expect(upright).not.toEqual(source);
  expect(halfTurned).toEqual(upright.reverse());
});
