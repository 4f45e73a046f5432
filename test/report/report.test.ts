import fc from 'fast-check';
import { expect, test } from 'vitest';
import { histogram, lineChart } from '../../src/report/chart.js';
import { confusionMatrix } from '../../src/report/confusion.js';
import { html } from '../../src/report/html.js';
import { trainingReport } from '../../src/report/training-report.js';
import { METADATA } from '../model/colour-model.js';

test('interpolated strings bring no markup', () => {
  const text = fc.string({ unit: fc.constantFrom(...'<>"\'&ab\\') });
  fc.assert(
    fc.property(text, (name) => {
      expect(html`<p title="${name}">${[name, html`${name}`]}</p>`.markup).toMatch(
        /^<p title="[^<>"']*">[^<>"']*<\/p>$/,
      );
    }),
    { seed: 1 },
  );
});

test('charts stay finite on constant and single values', () => {
  const charts = [
    histogram('constant', [{ name: 'all', values: Float32Array.of(2, 2, 2) }]),
    lineChart({
      title: 'one epoch',
      series: [{ name: 'loss', points: [[1, 0.5]] }],
      x: { whole: true },
      y: {},
    }),
  ];
  expect(charts[1].markup).toContain('<circle');
  for (const { markup } of charts) expect(markup).not.toMatch(/NaN|Infinity|undefined/);
});

test('a confusion matrix of a thousand classes keeps those in the most mistakes', () => {
  const labels = Array.from({ length: 1000 }, (_, index) => `class ${index}`);
  const cells = [
    ...labels.map((_, label) => ({ actual: label, predicted: label, images: 5 })),
    { actual: 990, predicted: 500, images: 3 },
  ];
  const { markup } = confusionMatrix(labels, cells);
  expect(markup.match(/<rect/g)).toHaveLength(101);
  expect(markup).toContain('class 990 taken for class 500: 3');
});

test('the training report pictures the ambiguous, the doubted and the outliers, worst first', async () => {
  const images = [
    { name: 'settled', candidates: [1, 1, 0], confidence: [1, 0, 0], probabilities: [0.9, 0.1, 0], score: 0 },
    {
      name: 'unsure',
      candidates: [1, 1, 0],
      confidence: [0.2, 0.8, 0],
      probabilities: [0.2, 0.8, 0],
      score: 1,
    },
    {
      name: 'torn',
      candidates: [0, 1, 1],
      confidence: [0, 0.45, 0.55],
      probabilities: [0, 0.5, 0.5],
      score: -1,
    },
    { name: '<wrong>', candidates: [1, 0, 0], confidence: [1, 0, 0], probabilities: [0.1, 0, 0.9], score: 7 },
  ];
  const column = (name) => Float32Array.from(images.flatMap((image) => image[name]));
  const page = await trainingReport({
    set: {
      names: images.map(({ name }) => name),
      pixels: { get: (index) => new Uint8Array(64).fill(50 * index) },
      preprocessing: { width: 8, height: 8, channels: 1 },
      classes: METADATA.labels,
      candidates: Uint8Array.from(column('candidates')),
      problems: [{ kind: 'missing', name: '<gone>.png', detail: 'row 7' }],
    },
    metadata: METADATA,
    history: [1, 2].map((epoch) => ({
      loss: 1 / epoch,
      coveringRate: 0.9,
      approximatedAccuracy: 0.4 * epoch,
    })),
    confidence: column('confidence'),
    probabilities: column('probabilities'),
    oodScores: column('score'),
  });
  const sectionOn = (topic) =>
    page.split('<section>').find((section) => section.split('</h2>')[0].includes(topic));
  const pictured = (topic) =>
    [...sectionOn(topic).matchAll(/<small>(.*?)<\/small>/g)].map(([, name]) => name);
  expect(pictured('ambiguous')).toEqual(['torn', 'unsure']);
  expect(sectionOn('ambiguous')).toContain('<b>blå 55.0%</b>or green 45.0%');
  expect(pictured('look wrong')).toEqual(['&lt;wrong&gt;']);
  expect(pictured('Outliers')).toEqual(['&lt;wrong&gt;', 'unsure', 'settled', 'torn']);
  expect(sectionOn('Problems')).toContain('&lt;gone&gt;.png: row 7');
  expect(sectionOn('Classes')).toContain('<td>red</td><td>3</td><td>2</td><td>5.0%</td>');
  expect(page).toContain('2.0%–10.0%');
});
