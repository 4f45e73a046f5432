import { expect, test } from 'vitest';
import { tf } from '../../src/graph/tf.js';
import { fitBlankness } from '../../src/train/frozen/blankness.js';

test('blankness is zero within two deviations of the familiar likeness, and then three a deviation', async () => {
  // Their cosines to the nearer axis are 0.6 and 0.8: a mean of 0.7 and a deviation of 0.1.
  const familiar = Float32Array.of(3, 0, 4, 0, 8, 6);
  const blankness = await fitBlankness(familiar, Float32Array.of(2, 0, 0, 0, 5, 0), 3);
  const [near, foreign, blank] = blankness({
    profile: tf.tensor([
      [4, 0, 3],
      [0, 0, 1],
      [0, 7, 0],
    ]),
  }).dataSync();
  expect([near, foreign]).toEqual([0, 0]);
  expect(blank).toBeCloseTo(3, 4);
});
