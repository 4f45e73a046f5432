// From each image's answers to an evaluation's figures.
import { group, mean } from 'd3-array';
import type { ImageSet } from '../data/image-set.js';
import { separation } from '../ood/metrics.js';
import type { Results } from '../runtime/session.js';
import type { Evaluation } from './evaluation.js';
import type { Answers } from './run-model.js';

export interface ScoredSet {
  name: string;
  set: ImageSet;
  answers: Answers;
  predicted: number[];
  flags: boolean[];
  scores: Results;
}

export interface Findings {
  labels: string[];
  familiar: ScoredSet;
  /** Of each familiar image. */
  candidates: number[][];
  foreign: ScoredSet[];
}

type Figures = Omit<Evaluation, 'model' | 'askedFalseAlarmRate' | 'notes' | 'skipped' | 'problems'>;

function shareOf(images: number[], holds: (image: number) => boolean): number | null {
  return mean(images, (image) => Number(holds(image))) ?? null;
}

export function figuresOf({ labels, familiar, candidates, foreign }: Findings): Figures {
  const { predicted, flags } = familiar;
  const all = [...predicted.keys()];
  const labelled = all.filter((image) => candidates[image].length > 0);
  const single = labelled.length > 0 && labelled.every((image) => candidates[image].length === 1);
  const isRight = (image: number): boolean => candidates[image].includes(predicted[image]);
  const members = single
    ? group(labelled, (image) => candidates[image][0])
    : group(all, (image) => predicted[image]);
  return {
    images: all.length,
    labelledImages: labelled.length,
    accuracy: single ? shareOf(labelled, isRight) : null,
    coveringRate: single ? null : shareOf(labelled, isRight),
    falseAlarmRate: mean(flags, Number) as number,
    classesBy: single ? 'label' : 'prediction',
    classes: labels.map((label, index) => {
      const images = members.get(index) ?? [];
      return {
        label,
        images: images.length,
        accuracy: single ? shareOf(images, isRight) : null,
        falseAlarmRate: shareOf(images, (image) => flags[image]),
      };
    }),
    ood: foreign.map(({ name, flags: caught, scores }) => ({
      name,
      images: caught.length,
      flagged: mean(caught, Number) as number,
      scores: Object.fromEntries(
        Object.entries(scores).map(([score, values]) => [score, separation(familiar.scores[score], values)]),
      ),
    })),
  };
}
