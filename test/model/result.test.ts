import fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildResult, checkResultOptions } from '../../src/model/result.js';

const identity = (calibrationImages) => ({
  name: 'm',
  version: '00000000',
  metadata: { labels: ['a', 'b', 'c'], screen: { score: 'pe', calibrationImages } },
});

function resultOf({ images = 99, pValue = 0.5, score = 1, probabilities = [0.2, 0.7, 0.1], ...options }) {
  const outputs = {
    probabilities: Float32Array.from(probabilities),
    p_value: Float32Array.of(pValue),
    ood_score: Float32Array.of(score),
    partial_energy: Float32Array.of(-7.9),
  };
  return buildResult(identity(images), outputs, 0, checkResultOptions(identity(images), options));
}

test('a p-value equal to the rate is flagged, and the next one is not', () => {
  const property = fc.property(fc.integer({ min: 19, max: 50_000 }), fc.nat(), (images, pick) => {
    const rank = 1 + (pick % images);
    const falseAlarmRate = rank / (images + 1);
    const flagAt = (at) => resultOf({ images, falseAlarmRate, pValue: at / (images + 1) }).ood.flag;
    expect([flagAt(rank), flagAt(rank + 1)]).toEqual([true, false]);
  });
  fc.assert(property, { seed: 1 });
  expect(resultOf({ pValue: 0.05 }).ood).toEqual({ flag: true, pValue: 0.05, score: 1, partialEnergy: -7.9 });
});

test('a rate that is too low is refused, and the rate that the message names works', () => {
  const property = fc.property(fc.integer({ min: 19, max: 50_000 }), (images) => {
    let message = '';
    try {
      resultOf({ images, falseAlarmRate: 0.999 / (images + 1) });
    } catch (error) {
      message = error.message;
    }
    const named = Number(/lowest rate that works is (\S+)$/.exec(message)[1]);
    expect(named * (images + 1)).toBeLessThan(1.011);
    expect(resultOf({ images, falseAlarmRate: named, pValue: 1 / (images + 1) }).ood.flag).toBe(true);
  });
  fc.assert(property, { seed: 1, examples: [[99], [999], [1999]] });
});

test.each([0, -0.05, 1, 5, Number.NaN])('a false-alarm rate of %s is refused', (falseAlarmRate) => {
  expect(() => resultOf({ falseAlarmRate })).toThrow(/false-alarm rate/);
});

test.each([0, -1, 1.5, Number.NaN])('a top of %s is refused', (top) => {
  expect(() => resultOf({ top })).toThrow('top must be a whole number above 0');
});

test('labels are listed by probability, the earlier first in a tie, and never more than there are', () => {
  const { top } = resultOf({ probabilities: [0.25, 0.5, 0.25], top: 10 });
  expect(top.map(({ label }) => label)).toEqual(['b', 'a', 'c']);
});

test('printed numbers read back as the same float32', () => {
  const floats = fc.float({ noNaN: true, noDefaultInfinity: true });
  fc.assert(
    fc.property(floats, (score) => Math.fround(resultOf({ score }).ood.score) === score),
    { seed: 1 },
  );
});

test('a NaN from the model is an error, never an unflagged result', () => {
  expect(() => resultOf({ score: Number.NaN })).toThrow('The model gave NaN');
});
