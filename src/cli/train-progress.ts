// Training progress on stderr: one line that redraws on a terminal, and an occasional line in a log.
import { percent } from '../percent.js';
import type { TrainOptions } from '../train/options.js';
import type { TrainingProgress } from '../train/progress.js';
import type { TaskProgress } from '../train/task-progress.js';

const INTERVAL_MS = process.stderr.isTTY ? 200 : 15_000;

function duration(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function trainingLine({
  step,
  steps,
  epoch,
  epochs,
  imagesPerSecond,
  secondsLeft,
  record,
}: TrainingProgress): string {
  const figures = record
    ? `loss ${record.loss.toFixed(4)}  covering ${percent(record.coveringRate)}  accuracy ≈${percent(record.approximatedAccuracy)}`
    : `step ${step}/${steps}`;
  return `epoch ${epoch}/${epochs}  ${figures}  ${Math.round(imagesPerSecond)} images/s  ${duration(secondsLeft)} left`;
}

function taskLine({ task, done, total, unit }: TaskProgress, seconds: number): string {
  if (total === undefined) return `${task}: ${Math.round(done)} ${unit}`;
  const time =
    done < total ? `${duration((seconds * (total - done)) / done)} left` : `in ${duration(seconds)}`;
  return `${task}: ${Math.round(done)}/${Math.round(total)} ${unit}  ${time}`;
}

export function createReporter(): Pick<TrainOptions, 'log' | 'onProgress' | 'onTask'> {
  let printedAt = performance.now();
  let started: (TaskProgress & { time: number }) | undefined;
  /** On a terminal, the next line replaces one that is not `lasting`. */
  const print = (line: string, lasting: boolean): void => {
    if (!lasting && performance.now() - printedAt < INTERVAL_MS) return;
    printedAt = performance.now();
    process.stderr.write(process.stderr.isTTY ? `\r\x1b[K${line}${lasting ? '\n' : ''}` : `${line}\n`);
  };
  return {
    log: (message) => print(message, true),
    onProgress: (progress) => print(trainingLine(progress), progress.record !== undefined),
    onTask(progress) {
      if (started?.task !== progress.task || started.total !== progress.total)
        started = { ...progress, time: performance.now() };
      print(taskLine(progress, (performance.now() - started.time) / 1000), progress.done === progress.total);
    },
  };
}
