// An evaluation in words and rows, for the terminal and the report alike.
import { percent } from '../percent.js';
import type { Evaluation } from './evaluation.js';

export const METRICS_NOTE =
  'FPR95 is the share of foreign images accepted when 95% of familiar ones are, so lower is better. AUPR-IN depends on the sizes of the sets.';

export function describeModel({ model: { name, version, precision, device } }: Evaluation): string {
  return `${name} ${version}, ${precision} on ${device}`;
}

export function headlines(evaluation: Evaluation): [name: string, value: string, note: string][] {
  const { images, labelledImages, accuracy, coveringRate, falseAlarmRate, askedFalseAlarmRate } = evaluation;
  return [
    coveringRate !== null
      ? [
          'Covering rate',
          percent(coveringRate),
          `of ${labelledImages} predictions are candidates; accuracy needs single labels`,
        ]
      : accuracy !== null
        ? ['Accuracy', percent(accuracy), `on ${labelledImages} labelled images`]
        : ['Accuracy', '–', 'needs --labels, or folders named after the classes'],
    [
      'False alarms',
      percent(falseAlarmRate),
      `of ${images} familiar images, with ${Number((100 * askedFalseAlarmRate).toPrecision(6))}% asked for`,
    ],
  ];
}

export function classRows({ classes, classesBy }: Evaluation): string[][] {
  const shown = (share: number | null): string => (share === null ? '–' : percent(share));
  const rows = classes.map(({ label, images, falseAlarmRate, accuracy }) => [
    label,
    `${images}`,
    shown(falseAlarmRate),
    shown(accuracy),
  ]);
  return classesBy === 'label'
    ? [['Class', 'Images', 'False alarms', 'Accuracy'], ...rows]
    : [['Predicted class', 'Images', 'False alarms'], ...rows.map((row) => row.slice(0, -1))];
}

export function describeSet({ name, images, flagged }: Evaluation['ood'][number]): string {
  return `${name}: ${percent(flagged)} of ${images} images flagged`;
}

export function scoreRows({ scores }: Evaluation['ood'][number]): string[][] {
  const rows = Object.entries(scores).map(([name, { auroc, auprIn, fpr95 }]) => [
    name,
    ...[auroc, auprIn, fpr95].map(percent),
  ]);
  return [['Score', 'AUROC', 'AUPR-IN', 'FPR95'], ...rows];
}

export function scoreNotes({ notes, skipped }: Evaluation): string[] {
  return [
    ...Object.entries(notes).map(([name, note]) => `${name}: ${note}.`),
    ...Object.entries(skipped).map(([name, reason]) => `${name} was left out: ${reason}.`),
  ];
}

function aligned(rows: string[][]): string[] {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  return rows.map(([first, ...rest]) =>
    [first.padEnd(widths[0]), ...rest.map((cell, column) => cell.padStart(widths[column + 1]))].join('  '),
  );
}

export function formatEvaluation(evaluation: Evaluation): string {
  const { ood } = evaluation;
  const blocks = [
    [
      describeModel(evaluation),
      ...headlines(evaluation).map(([name, value, note]) => `${name}: ${value} ${note}`),
    ],
    aligned(classRows(evaluation)),
    ...ood.map((set) => [describeSet(set), ...aligned(scoreRows(set))]),
    ood.length > 0
      ? [METRICS_NOTE, ...scoreNotes(evaluation)]
      : ['To measure the screen, add foreign images with --ood NAME=PATH.'],
  ];
  // A control character in a name must not drive the terminal.
  return blocks
    .map((lines) => lines.map((line) => line.replace(/\p{Cc}/gu, '\ufffd')).join('\n'))
    .join('\n\n');
}
