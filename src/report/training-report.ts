// A model folder's report.html. It shows training images, so it is as private as they are.
import { sum } from 'd3-array';
import type { LabelledSet } from '../data/labelled-set.js';
import type { ModelMetadata } from '../model/metadata.js';
import { DEFAULT_FALSE_ALARM_RATE } from '../model/result.js';
import { percent } from '../percent.js';
import { largestInRows, rowOf } from '../rows.js';
import { type Chart, histogram, lineChart } from './chart.js';
import { gallery } from './gallery.js';
import type { Html } from './html.js';
import { grid, page, problemsSection, section, table, tiles } from './page.js';

/** An image is ambiguous while its best candidate has less confidence than this. */
const SETTLED = 0.9;
/** Candidates look wrong when together they get less probability than this. */
const PLAUSIBLE = 0.5;
const CANDIDATES_NAMED = 4;

export interface TrainingReportInput {
  set: LabelledSet;
  metadata: ModelMetadata;
  /** One record an epoch. */
  history: { loss: number; coveringRate: number; approximatedAccuracy: number }[];
  /** The label confidence C: images × classes. */
  confidence: Float32Array;
  /** Images × classes. */
  probabilities: Float32Array;
  /** The screen's score of each image. */
  oodScores: Float32Array;
}

function learningCurves({ history, oodScores }: TrainingReportInput): Html {
  const curve = (name: string, key: keyof (typeof history)[number]): Chart['series'][number] => ({
    name,
    points: history.map((record, epoch) => [epoch + 1, record[key]]),
  });
  const x = { label: 'epoch', whole: true };
  const validation = [
    curve('covering rate', 'coveringRate'),
    curve('approximated accuracy', 'approximatedAccuracy'),
  ];
  return section(
    'Learning',
    'Neither held-out figure needs true labels. The covering rate is the share of predictions that are candidates. ' +
      'The approximated accuracy counts each of those by its share of the probability that the candidates get.',
    grid('charts', [
      lineChart({ title: 'Loss', series: [curve('training images', 'loss')], x, y: {} }),
      lineChart({ title: 'Held-out images', series: validation, x, y: { percent: true } }),
      histogram("The screen's scores", [{ name: 'all images', values: oodScores }]),
    ]),
  );
}

async function imagesToReview({
  set,
  confidence,
  probabilities,
  oodScores,
}: TrainingReportInput): Promise<Html[]> {
  const { classes, candidates } = set;
  const all = [...set.names.keys()];
  const row = (matrix: Float32Array, image: number): Float32Array => rowOf(matrix, classes.length, image);
  const [recovered, predicted] = [confidence, probabilities].map((matrix) =>
    largestInRows(matrix, classes.length),
  );
  const certainty = all.map((image) => row(confidence, image)[recovered[image]]);
  const support = all.map((image) =>
    sum(row(probabilities, image), (value, label) => value * candidates[image * classes.length + label]),
  );
  /** The likeliest first. */
  const candidatesOf = (image: number): number[] =>
    [...classes.keys()]
      .filter((label) => candidates[image * classes.length + label])
      .sort((a, b) => row(confidence, image)[b] - row(confidence, image)[a]);
  const named = (matrix: Float32Array, image: number, label: number): string =>
    `${classes[label]} ${percent(row(matrix, image)[label])}`;
  const listed = (names: string[]): string =>
    [...names.slice(0, CANDIDATES_NAMED), ...(names.length > CANDIDATES_NAMED ? ['…'] : [])].join(', ');

  const ambiguous = all.filter((image) => certainty[image] < SETTLED);
  const doubted = all.filter(
    (image) => support[image] < PLAUSIBLE && !candidates[image * classes.length + predicted[image]],
  );
  return [
    section(
      'Images that stayed ambiguous',
      `No candidate reached ${100 * SETTLED}% confidence for ${ambiguous.length} of ${all.length} images. The least settled come first.`,
      await gallery({
        set,
        indices: ambiguous,
        badness: (image) => -certainty[image],
        caption(image) {
          const [best, ...others] = candidatesOf(image).map((label) => named(confidence, image, label));
          return [best, `or ${listed(others)}`];
        },
      }),
    ),
    section(
      'Images whose candidates all look wrong',
      `The model prefers a class outside the candidates, and gives them under ${100 * PLAUSIBLE}% together, for ${doubted.length} of ${all.length} images. Check their labels.`,
      await gallery({
        set,
        indices: doubted,
        badness: (image) => -support[image],
        caption: (image) => [
          named(probabilities, image, predicted[image]),
          `labelled ${listed(candidatesOf(image).map((label) => classes[label]))}`,
        ],
      }),
    ),
    section(
      'Outliers in the training set',
      'The images that the screen finds most foreign. Every set has a most foreign image; remove those that do not belong.',
      await gallery({
        set,
        indices: all,
        badness: (image) => oodScores[image],
        caption: (image) => [classes[recovered[image]], `score ${oodScores[image].toFixed(2)}`],
      }),
    ),
  ];
}

function classesSection({ set, metadata, confidence }: TrainingReportInput): Html {
  const { classes, candidates } = set;
  const [offered, recovered] = [new Int32Array(classes.length), new Int32Array(classes.length)];
  for (let cell = 0; cell < candidates.length; cell++) offered[cell % classes.length] += candidates[cell];
  for (const label of largestInRows(confidence, classes.length)) recovered[label]++;
  const rows = classes.map((name, label) => {
    const rate = metadata.validation.falseAlarmsByClass[label];
    return [name, offered[label], recovered[label], rate === null ? '–' : percent(rate)];
  });
  return section(
    'Classes',
    `False alarms are counted on the ${metadata.screen.calibrationImages} calibration images, by predicted class, so a small class's figure is rough.`,
    table([['Class', 'Candidate for', 'Recovered for', 'False alarms'], ...rows]),
  );
}

function settingsSection({ training, preprocessing: { width, height, channels, fit } }: ModelMetadata): Html {
  const rows = Object.entries(training).map(([name, value]) => [name, String(value)]);
  const half = Math.ceil(rows.length / 2);
  return section(
    'Settings',
    `The input is ${width} × ${height} pixels, ${channels === 1 ? 'grey' : 'in colour'}, fitted by ${fit}.`,
    grid(
      'columns',
      [rows.slice(0, half), rows.slice(half)].map((some) => table([['Setting', 'Value'], ...some])),
    ),
  );
}

export async function trainingReport(input: TrainingReportInput): Promise<string> {
  const { set, metadata } = input;
  const { images, coveringRate, approximatedAccuracy, falseAlarmRange } = metadata.validation;
  return page('Training report', 'This page shows training images. Keep it as private as they are.', [
    tiles([
      [
        'Images',
        set.names.length,
        `${set.classes.length} classes, ${(sum(set.candidates) / set.names.length).toFixed(2)} candidates an image`,
      ],
      ['Covering rate', percent(coveringRate), `on ${images} held-out images`],
      ['Approximated accuracy', percent(approximatedAccuracy), 'on the same images'],
      [
        'False alarms',
        falseAlarmRange.map(percent).join('–'),
        `19 times in 20, when ${100 * DEFAULT_FALSE_ALARM_RATE}% is asked for`,
      ],
    ]),
    problemsSection(set.problems),
    learningCurves(input),
    await imagesToReview(input),
    classesSection(input),
    settingsSection(metadata),
  ]);
}
