// Line charts and histograms, as inline SVG.
import { extent, nice, quantile, ticks } from 'd3-array';
import { type Html, html } from './html.js';
import { SERIES_COLOURS } from './style.js';

const [WIDTH, HEIGHT] = [340, 230];
const PLOT = { left: 42, right: WIDTH - 20, top: 10, bottom: HEIGHT - 36 };
/** Longer numbers get fewer ticks, or they would overlap. */
const LONGEST_TICK = 5;
const BINS = 48;
/** This share of each set may lie beyond each end of a histogram, and is drawn in the end bins. */
const TAIL = 0.005;

type Point = [x: number, y: number];

interface Axis {
  label?: string;
  /** Default: round numbers that hold every point. */
  domain?: [number, number];
  /** Ticks are shares, shown out of 100. */
  percent?: boolean;
  /** Ticks fall on whole numbers only. */
  whole?: boolean;
}

export interface Chart {
  title: string;
  series: { name: string; points: Point[]; colour?: number }[];
  x: Axis;
  y: Axis;
  filled?: boolean;
  /** A dashed upright line. */
  mark?: { x: number; label: string };
}

interface Scale {
  place(value: number): number;
  ticks: { at: number; text: string }[];
}

function widened([low = 0, high = 1]: (number | undefined)[]): [number, number] {
  return high > low ? [low, high] : [low - 0.5, high + 0.5];
}

function layOut(axis: Axis, values: number[], from: number, to: number): Scale {
  const [low, high] = axis.domain ?? nice(...widened(extent(values)), 5);
  const place = (value: number): number =>
    Number((from + ((value - low) / (high - low)) * (to - from)).toFixed(1));
  const roomy = ticks(low, high, 5).every((value) => `${value}`.length <= LONGEST_TICK);
  const steps = ticks(low, high, roomy ? 5 : 3).filter((value) => !axis.whole || Number.isInteger(value));
  const text = (value: number): string =>
    axis.percent ? `${Number((100 * value).toPrecision(6))}%` : `${value}`;
  return { place, ticks: steps.map((value) => ({ at: place(value), text: text(value) })) };
}

export function lineChart({ title, series, x, y, filled, mark }: Chart): Html {
  const points = series.flatMap((line) => line.points);
  const across = layOut(
    x,
    points.map(([value]) => value),
    PLOT.left,
    PLOT.right,
  );
  const up = layOut(
    y,
    points.map(([, value]) => value),
    PLOT.bottom,
    PLOT.top,
  );
  const classes = series.map(({ colour }, index) => `series-${(colour ?? index) % SERIES_COLOURS}`);
  const lines = series.map((line, index) => {
    const places = line.points.map(([first, second]) => [across.place(first), up.place(second)]);
    return places.length === 1
      ? html`<circle class="${classes[index]}" r="3" cx="${places[0][0]}" cy="${places[0][1]}"/>`
      : html`<polyline class="${classes[index]}" points="${places.join(' ')}"/>`;
  });
  const markAt = mark && across.place(mark.x);
  return html`<figure><figcaption><b>${title}</b></figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${title}" class="${filled && 'filled'}">
${up.ticks.map(
  ({ at, text }) =>
    html`<path class="grid" d="M${PLOT.left} ${at}H${PLOT.right}"/><text x="${PLOT.left - 5}" y="${at}" dy="4" text-anchor="end">${text}</text>`,
)}
${across.ticks.map(({ at, text }) => html`<text x="${at}" y="${PLOT.bottom + 15}" text-anchor="middle">${text}</text>`)}
<text x="${(PLOT.left + PLOT.right) / 2}" y="${HEIGHT - 5}" text-anchor="middle">${x.label}</text>
${lines}
${mark && html`<path class="mark" d="M${markAt} ${PLOT.top}V${PLOT.bottom}"/><text x="${markAt}" dx="4" y="${PLOT.top + 12}">${mark.label}</text>`}
</svg><div class="legend">${series.map(({ name }, index) => html`<span><i class="${classes[index]}"></i>${name}</span>`)}</div></figure>\n`;
}

/** Each set's bars are shares of that set, so that sets of any size compare. */
export function histogram(
  title: string,
  sets: { name: string; values: Float32Array }[],
  mark?: Chart['mark'],
): Html {
  const ends = sets.flatMap(({ values }) => [TAIL, 1 - TAIL].map((level) => quantile(values, level)));
  const [low, high] = widened(extent([...ends, mark?.x], (value) => value));
  const step = (high - low) / BINS;
  const series = sets.map(({ name, values }) => {
    const counts: number[] = Array(BINS).fill(0);
    for (const value of values) counts[Math.min(Math.max(Math.floor((value - low) / step), 0), BINS - 1)]++;
    const tops = counts.flatMap((count, bin) =>
      [bin, bin + 1].map((edge): Point => [low + edge * step, count / values.length]),
    );
    return { name, points: [[low, 0], ...tops, [high, 0]] as Point[] };
  });
  return lineChart({
    title,
    series,
    mark,
    filled: true,
    x: { label: 'score (higher is more foreign)', domain: [low, high] },
    y: { percent: true },
  });
}
