import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tf } from '../../src/graph/tf.js';
import { classDistance, fitClassGaussians } from '../../src/ood/class-distance.js';
import { falseAlarmRange } from '../../src/ood/false-alarm-range.js';
import { labelConfidenceOf, partialEnergy, pooled } from '../../src/ood/partial-energy.js';
import { relativeDistance } from '../../src/ood/relative-distance.js';
import { fitScreen, pValue } from '../../src/ood/screen.js';
import { splitImages } from '../../src/train/split.js';
import { validate } from '../../src/train/validation.js';
import { expectClose } from '../graph/compare.js';
import { feedOf, reference, waves } from './reference.js';

const expected = reference.screen;
const embedding = tf.tensor(reference.views[0]);
const logits = tf.matMul(embedding, reference.head);
const labelConfidence = labelConfidenceOf(feedOf(reference.confidence).data, 5);
// The fifth class has no members.
const members = Float32Array.from({ length: 40 * 5 }, (_, cell) => Math.floor(cell / 5) % 4 === cell % 5);
const gaussians = fitClassGaussians(
  waves([40, 8], 3).map((value) => value + 1),
  members,
  5,
);

test('G_LC statistics and PE match PyTorch', () => {
  expectClose(labelConfidence.mean, expected.mean);
  expectClose(labelConfidence.deviation, expected.deviation);
  expectClose(partialEnergy(logits, labelConfidence).dataSync(), expected.partialEnergy);
});

test('the class distance and its relative form match scikit-learn', () => {
  expectClose(classDistance(embedding, gaussians).dataSync(), expected.distance);
  expectClose(relativeDistance(embedding, gaussians).dataSync(), expected.relativeDistance);
});

test.each([
  ['pe', expected.pe],
  ['pe+distance', expected.peAndDistance],
])('the %s screen matches SciPy', (name, scores) => {
  const screen = fitScreen(name, { labelConfidence, gaussians }, { logits, profile: embedding });
  expectClose(screen({ logits, profile: embedding }).dataSync(), scores);
});

test('a class with no confidence leaves PE finite', () => {
  const statistics = labelConfidenceOf(members, 5);
  expect(partialEnergy(logits, statistics).dataSync().every(Number.isFinite)).toBe(true);
});

test('pooling stops an unsure guess at a rare class from looking more familiar than a sure common one', () => {
  const statistics = { mean: [0.495, 0.495, 0.01], deviation: [0.5, 0.5, 0.0995] };
  const sureAndUnsure = tf.tensor([
    [6, 0, 0],
    [1, 1, 2],
  ]);
  const [sure, unsure] = partialEnergy(sureAndUnsure, statistics).dataSync();
  const [pooledSure, pooledUnsure] = partialEnergy(sureAndUnsure, pooled(statistics)).dataSync();
  expect(unsure).toBeLessThan(sure);
  expect(pooledUnsure).toBeGreaterThan(pooledSure);
});

test('p-values count ties as at least as foreign', () => {
  const values = pValue(tf.tensor([-9, 1, 2, 2.5, 9]), tf.tensor([1, 2, 2, 3]), tf.scalar(4));
  expectClose(values.dataSync(), [1, 1, 0.8, 0.4, 0.2]);
});

test.each(expected.falseAlarmRanges)('the false-alarm range for %i images matches SciPy', (images, range) => {
  expectClose(falseAlarmRange(images, 0.05), range, 'range', 2e-3);
});

test('the validation figures match PyTorch', () => {
  const figures = validate(tf.softmax(logits).dataSync(), feedOf(reference.candidates).data, 5);
  expectClose(Object.values(figures), Object.values(reference.validation));
});

test('a split keeps duplicates on one side, and calibrates on distinct images that nothing else sees', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 96, max: 3000 }),
      fc.array(fc.nat(95), { maxLength: 200 }),
      fc.nat(),
      (count, copies, seed) => {
        const groups = Int32Array.from([...Array(count).keys(), ...copies]);
        const split = splitImages(groups, seed);
        const sides = Object.values(split).map((indices) => new Set(indices.map((index) => groups[index])));
        expect(sides.reduce((total, side) => total + side.size, 0)).toBe(count);
        expect(new Set(sides.flatMap((side) => [...side])).size).toBe(count);
        expect(new Set(split.calibration.map((index) => groups[index])).size).toBe(split.calibration.length);
        expect(split.calibration.length).toBeGreaterThanOrEqual(19);
      },
    ),
    { seed: 1, numRuns: 30 },
  );
});

test('a large set holds out a tenth, up to 5,000 images', () => {
  const trainingSize = (count) => splitImages(Int32Array.from(Array(count).keys()), 0).training.length;
  expect([10_000, 60_000].map(trainingSize)).toEqual([9000, 55_000]);
});
