import fc from 'fast-check';
import { expect, test } from 'vitest';
import { flagChances, judgeFlagCount } from '../../src/ood/flag-count.js';
import { separation } from '../../src/ood/metrics.js';
import { isTooFamiliar } from '../../src/ood/too-familiar.js';
import { createRandom } from '../../src/random.js';
import { reference } from './small-model.js';

const measured = (familiar, foreign) => separation(Float32Array.from(familiar), Float32Array.from(foreign));

test.each(Object.entries(reference.metrics))(
  'metrics match scikit-learn: %s',
  (_, { familiar, foreign, figures }) => {
    const actual = measured(familiar, foreign);
    for (const name of ['auroc', 'auprIn', 'fpr95']) expect(actual[name]).toBeCloseTo(figures[name], 12);
  },
);

test('AUROC is the chance that a foreign image outscores a familiar one, a tie counting half', () => {
  const scores = fc.array(fc.integer({ min: -4, max: 4 }), { minLength: 1, maxLength: 30 });
  fc.assert(
    fc.property(scores, scores, (familiar, foreign) => {
      const wins = familiar.flatMap((low) => foreign.map((high) => (Math.sign(high - low) + 1) / 2));
      expect(measured(familiar, foreign).auroc).toBeCloseTo(wins.reduce((a, b) => a + b) / wins.length, 12);
    }),
    { seed: 1 },
  );
});

test.each(reference.flagTails)(
  'the chance of $flagged flags or more in $images matches SciPy',
  ({ flagged, tail, ...sizes }) => {
    const chances = flagChances({ ...sizes, rate: 0.05 });
    expect(chances.subarray(flagged).reduce((a, b) => a + b)).toBeCloseTo(tail, 8);
  },
);

/** The share of simulated sets that are refused, when `foreignShare` of each outscores every familiar image. */
function refusals(calibrationImages, images, foreignShare) {
  const random = createRandom(calibrationImages, images);
  const verdicts = Array.from({ length: 1000 }, () => {
    const threshold = Float64Array.from({ length: calibrationImages }, random)
      .sort()
      .at(-Math.floor((calibrationImages + 1) / 20));
    const scores = Array.from({ length: images }, (_, index) =>
      index < foreignShare * images ? 2 : random(),
    );
    const flagged = scores.filter((score) => score > threshold).length;
    return judgeFlagCount({ images, flagged, calibrationImages, rate: 0.05 });
  });
  return verdicts.filter((verdict) => verdict === 'too many').length / verdicts.length;
}

test.each([
  [19, 19],
  [100, 20],
  [40, 1000],
  [1000, 30],
])('a screen calibrated on %i images seldom refuses %i honest ones', (held, images) => {
  expect(refusals(held, images, 0)).toBeLessThan(0.02);
});

test.each([
  [100, 40, 0.25],
  [1000, 500, 0.08],
])('a screen calibrated on %i images refuses %i of which %d are foreign', (held, images, share) => {
  expect(refusals(held, images, share)).toBeGreaterThan(0.98);
});

test('a significant but small drift passes', () => {
  const verdict = (flagged) => judgeFlagCount({ images: 5000, flagged, calibrationImages: 4000, rate: 0.05 });
  expect([100, 180, 250, 350, 400].map(verdict)).toEqual(['too few', 'usual', 'usual', 'usual', 'too many']);
});

test.each([
  [19, 19],
  [100, 20],
  [40, 300],
])('a screen calibrated on %i images tells %i easy ones from honest ones', (held, images) => {
  const random = createRandom(3);
  const shareRefused = (highestScore) =>
    Array.from({ length: 400 }, () => {
      const stored = Array.from({ length: held }, () => random());
      const pValueOf = (score) => (1 + stored.filter((other) => other >= score).length) / (held + 1);
      return isTooFamiliar(
        Float32Array.from({ length: images }, () => pValueOf(highestScore * random())),
        held,
      );
    }).filter(Boolean).length / 400;
  expect(shareRefused(1)).toBeLessThan(0.025);
  expect(shareRefused(0.2)).toBeGreaterThan(0.97);
});
