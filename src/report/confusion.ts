// A confusion matrix, as inline SVG.
import { rollup, sum } from 'd3-array';
import { type Html, html } from './html.js';

/** With more classes than this, those in the most mistakes are drawn. */
const MOST_CLASSES = 100;
/** With more than this, cells are too small to hold their counts. */
const MOST_NUMBERED = 24;
const LONGEST_NAME = 18;

export interface Confusion {
  actual: number;
  predicted: number;
  images: number;
}

function shortened(name: string): string {
  const letters = [...name];
  return letters.length > LONGEST_NAME ? `${letters.slice(0, LONGEST_NAME - 1).join('')}…` : name;
}

/** Rows are true classes. `cells` lists each pair at most once. */
export function confusionMatrix(labels: string[], cells: Confusion[]): Html {
  const totalsBy = (some: Confusion[], side: 'actual' | 'predicted'): Map<number, number> =>
    rollup(
      some,
      (group) => sum(group, ({ images }) => images),
      (cell) => cell[side],
    );
  const mistakes = cells.filter(({ actual, predicted }) => actual !== predicted);
  const [rowTotals, missed, mistaken] = [
    totalsBy(cells, 'actual'),
    totalsBy(mistakes, 'actual'),
    totalsBy(mistakes, 'predicted'),
  ];
  const trouble = (label: number): number => (missed.get(label) ?? 0) + (mistaken.get(label) ?? 0);
  const shown = [...labels.keys()]
    .sort((a, b) => trouble(b) - trouble(a))
    .slice(0, MOST_CLASSES)
    .sort((a, b) => a - b);

  const numbered = shown.length <= MOST_NUMBERED;
  const side = numbered ? 38 : 12;
  const names = shown.map((label) => shortened(labels[label]));
  const margin = 14 + 7 * Math.max(...names.map((name) => name.length));
  const size = margin + side * shown.length;
  const centres = new Map(shown.map((label, index) => [label, margin + side * (index + 0.5)]));
  const squares = cells.map(({ actual, predicted, images }) => {
    const [x, y] = [centres.get(predicted), centres.get(actual)];
    if (x === undefined || y === undefined) return undefined;
    // The square root lets a few mistakes show beside a strong diagonal.
    const strength = Math.sqrt(images / (rowTotals.get(actual) as number)) * (numbered ? 0.65 : 1);
    return html`<g><title>${labels[actual]} taken for ${labels[predicted]}: ${images}</title><rect class="${actual === predicted ? 'right' : 'wrong'}" x="${x - side / 2}" y="${y - side / 2}" width="${side - 1}" height="${side - 1}" fill-opacity="${strength.toFixed(2)}"/>${numbered && html`<text x="${x}" y="${y + 4}" text-anchor="middle">${images}</text>`}</g>\n`;
  });
  const headings = [...centres.values()].map(
    (at, index) =>
      html`<text x="${margin - 6}" y="${at + 4}" text-anchor="end">${names[index]}</text><text transform="translate(${at + 4} ${margin - 6}) rotate(-90)">${names[index]}</text>`,
  );
  const note =
    shown.length < labels.length &&
    html`<figcaption><small>The ${shown.length} of ${labels.length} classes in the most mistakes.</small></figcaption>`;
  return html`<figure><svg class="matrix" viewBox="0 0 ${size} ${size}" style="width: ${size}px; max-width: 100%" role="img" aria-label="Confusion matrix">${headings}${squares}</svg>${note}</figure>`;
}
