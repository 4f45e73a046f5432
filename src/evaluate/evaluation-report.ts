// The page that `evaluate --report` writes.
import { flatRollup, min } from 'd3-array';
import { rocCounts } from '../ood/metrics.js';
import { percent } from '../percent.js';
import { type Chart, histogram, lineChart } from '../report/chart.js';
import { type Confusion, confusionMatrix } from '../report/confusion.js';
import { gallery } from '../report/gallery.js';
import { type Html, html } from '../report/html.js';
import { grid, page, problemsSection, section, table, tiles } from '../report/page.js';
import type { Evaluation } from './evaluation.js';
import type { Findings, ScoredSet } from './figures.js';
import {
  classRows,
  describeModel,
  describeSet,
  headlines,
  METRICS_NOTE,
  scoreNotes,
  scoreRows,
} from './tables.js';

/** A curve keeps a point each time it has moved this far, which is about a pixel. */
const ROC_STEP = 1 / 250;
const CONFUSIONS_LISTED = 12;

function rocPoints(familiar: Float32Array, foreign: Float32Array): Chart['series'][number]['points'] {
  const points = rocCounts(familiar, foreign).map(([right, wrong]): [number, number] => [
    wrong / foreign.length,
    right / familiar.length,
  ]);
  const stretch = (index: number): number => Math.floor((points[index][0] + points[index][1]) / ROC_STEP);
  // Both ends of a jump stay, so that a tie keeps its slope.
  return points.filter(
    (_, index) => index === 0 || index === points.length - 1 || stretch(index - 1) !== stretch(index + 1),
  );
}

function chartSections({ familiar, foreign }: Findings): Html[] {
  const sets = [familiar, ...foreign];
  const threshold = min(
    sets.flatMap(({ answers, flags }) => [...answers.ood_score.filter((_, image) => flags[image])]),
  );
  const names = Object.keys(familiar.scores);
  const histograms = names.map((score) =>
    histogram(
      score,
      sets.map(({ name, scores }) => ({ name, values: scores[score] })),
      score === 'screen' && threshold !== undefined ? { x: threshold, label: 'flagged →' } : undefined,
    ),
  );
  const curves = names.map((score) =>
    lineChart({
      title: score,
      series: foreign.map(({ name, scores }, index) => ({
        name,
        colour: index + 1,
        points: rocPoints(familiar.scores[score], scores[score]),
      })),
      x: { label: 'foreign images accepted', domain: [0, 1], percent: true },
      y: { domain: [0, 1], percent: true },
    }),
  );
  return [
    section(
      'Score histograms',
      'The share of each set at each score. The end bars also hold what lies beyond them.',
      grid('charts', histograms),
    ),
    ...(foreign.length > 0
      ? [
          section(
            'ROC curves',
            'The share of familiar images accepted, as the threshold moves. A perfect score reaches the top left corner.',
            grid('charts', curves),
          ),
        ]
      : []),
  ];
}

function confusionSection({ labels, candidates, familiar: { predicted } }: Findings): Html {
  const labelled = [...predicted.keys()].filter((image) => candidates[image].length > 0);
  const cells = flatRollup(
    labelled,
    (images) => images.length,
    (image) => candidates[image][0],
    (image) => predicted[image],
  ).map(([actual, guess, images]): Confusion => ({ actual, predicted: guess, images }));
  const commonest = cells
    .filter((cell) => cell.actual !== cell.predicted)
    .sort((a, b) => b.images - a.images)
    .slice(0, CONFUSIONS_LISTED)
    .map((cell) => [`${labels[cell.actual]} → ${labels[cell.predicted]}`, cell.images]);
  return section(
    'Confusion matrix',
    'Rows are labels, and columns are predictions.',
    html`<div class="beside">${confusionMatrix(labels, cells)}${commonest.length > 0 && table([['Commonest mistakes', 'Images'], ...commonest])}</div>`,
  );
}

async function missSections({ labels, familiar, candidates, foreign }: Findings): Promise<Html[]> {
  const confidence = ({ answers, predicted }: ScoredSet, image: number): number =>
    answers.probabilities[image * labels.length + predicted[image]];
  const misses = async (
    scored: ScoredSet,
    [title, order]: [string, string],
    isMiss: (image: number) => boolean,
    badness: (image: number) => number,
    detail = (image: number): string => `p-value ${scored.answers.p_value[image].toPrecision(2)}`,
  ): Promise<Html[]> => {
    const indices = [...scored.flags.keys()].filter(isMiss);
    const caption = (image: number): [string, string] => [
      `${labels[scored.predicted[image]]} ${percent(confidence(scored, image))}`,
      detail(image),
    ];
    return indices.length === 0
      ? []
      : [
          section(
            title,
            `${indices.length} of ${scored.flags.length} images. The ${order} come first.`,
            await gallery({ set: scored.set, indices, badness, caption }),
          ),
        ];
  };
  const sections = await Promise.all([
    misses(
      familiar,
      ['Wrong predictions', 'most confident'],
      (image) => candidates[image].length > 0 && !candidates[image].includes(familiar.predicted[image]),
      (image) => confidence(familiar, image),
      (image) => `labelled ${candidates[image].map((label) => labels[label]).join(', ')}`,
    ),
    misses(
      familiar,
      ['False alarms', 'most foreign-looking'],
      (image) => familiar.flags[image],
      (image) => familiar.answers.ood_score[image],
    ),
    ...foreign.map((scored) =>
      misses(
        scored,
        [`Not flagged in ${scored.name}`, 'most familiar-looking'],
        (image) => !scored.flags[image],
        (image) => -scored.answers.ood_score[image],
      ),
    ),
  ]);
  return sections.flat();
}

export async function evaluationReport(evaluation: Evaluation, findings: Findings): Promise<string> {
  const { ood, classesBy, problems } = evaluation;
  const scoreTables = ood.map((set) => html`<div><b>${describeSet(set)}</b>${table(scoreRows(set))}</div>`);
  return page('Evaluation report', describeModel(evaluation), [
    tiles([
      ...headlines(evaluation),
      ...ood.map(({ name, flagged, images }): [string, string, string] => [
        name,
        percent(flagged),
        `of ${images} foreign images flagged`,
      ]),
    ]),
    problems.length > 0 && problemsSection(problems),
    ood.length > 0 &&
      section('Scores', METRICS_NOTE, [
        grid('columns', scoreTables),
        scoreNotes(evaluation).map((note) => html`<small>${note}</small><br>`),
      ]),
    chartSections(findings),
    section('Classes', '', table(classRows(evaluation))),
    classesBy === 'label' && confusionSection(findings),
    await missSections(findings),
  ]);
}
