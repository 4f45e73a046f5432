import { beforeAll, expect, test } from 'vitest';
import { chooseScores } from '../../src/evaluate/choose-scores.js';
import { measure } from '../../src/evaluate/measure.js';
import { chooseModelFiles } from '../../src/ood/model-files.js';
import { DETECTORS } from '../../src/ood/scores/index.js';
import { picture, range, reference, setOf, smallModel } from './small-model.js';

const outcome = {};

beforeAll(async () => {
  const { folder } = await smallModel('pe');
  const files = await chooseModelFiles(folder, { device: 'cpu', precision: 'fp32' });
  const { scored, notes } = await measure(files, {
    sets: [{ name: 'familiar', set: setOf(range(5000, 8).map(picture)) }],
    reference: setOf(range(0, 3600).map((index) => picture(index % 2400))).pixels,
    choice: chooseScores(['all']),
    falseAlarmRate: 0.05,
  });
  Object.assign(outcome, scored[0], { notes });
});

const largestGap = (first, second) =>
  Math.max(...second.map((value, index) => Math.abs(value - first[index])));

test.each(Object.keys(DETECTORS).filter((name) => name !== 'screen'))('%s matches PyTorch', (name) => {
  const expected = reference.scores[name];
  expect(largestGap(outcome.scores[name], expected)).toBeLessThan(
    1e-3 * (Math.max(...expected) - Math.min(...expected)),
  );
});

test("ODIN's nudge is large enough for that to test its gradient", () => {
  const { odin, 'odin without its nudge': plain } = reference.scores;
  expect(largestGap(outcome.scores.odin, odin)).toBeLessThan(largestGap(plain, odin) / 20);
});

test("the screen's score is the file's own", () => {
  expect(outcome.scores.screen).toEqual(outcome.answers.ood_score);
});

test('the settings of the scores are stated', () => {
  expect(outcome.notes.knn).toBe('k = 4 of 3600 reference images');
  expect(outcome.notes.dml).toMatch(/^weight 0\.\d+ on the feature norm/);
});
