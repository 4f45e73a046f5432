// Training progress on stderr: one line that redraws on a terminal, and an occasional line in a log.
import type { TrainingProgress } from '../train/fit.js';

const INTERVAL_MS = process.stderr.isTTY ? 200 : 30_000;

export function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

function duration(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function createProgressPrinter(): (progress: TrainingProgress) => void {
  let printedAt = performance.now();
  return ({ step, steps, epoch, epochs, imagesPerSecond, secondsLeft, record }) => {
    if (!record && performance.now() - printedAt < INTERVAL_MS) return;
    printedAt = performance.now();
    const figures = record
      ? `loss ${record.loss.toFixed(4)}  covering ${percent(record.coveringRate)}  accuracy ≈${percent(record.approximatedAccuracy)}`
      : `step ${step}/${steps}`;
    const line = `epoch ${epoch}/${epochs}  ${figures}  ${Math.round(imagesPerSecond)} images/s  ${duration(secondsLeft)} left`;
    process.stderr.write(process.stderr.isTTY ? `\r\x1b[K${line}${record ? '\n' : ''}` : `${line}\n`);
  };
}
