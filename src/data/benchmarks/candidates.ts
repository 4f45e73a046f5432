// The candidate sets of the partial-label literature, generated from true labels.
import { UserError } from '../../errors.js';
import { createRandom, shuffled } from '../../random.js';

export type Ambiguity =
  /** Each false label joins each set independently with this probability. */
  | { flipProbability: number }
  /** A `share` of the images get exactly `falseLabels` false labels, and the rest none. */
  | { falseLabels: number; share: number };

/** Each set is in class order, so that a label's position says nothing about the truth. */
export function generateCandidates(
  labels: number[],
  classCount: number,
  ambiguity: Ambiguity,
  seed: number,
): number[][] {
  const random = createRandom(seed);
  const classes = [...Array(classCount).keys()];
  if ('flipProbability' in ambiguity) {
    return labels.map((label) =>
      classes.filter((other) => other === label || random() < ambiguity.flipProbability),
    );
  }
  const { falseLabels, share } = ambiguity;
  if (falseLabels >= classCount) {
    throw new UserError(`With ${classCount} classes, --false-labels can be at most ${classCount - 1}.`);
  }
  const ambiguous = new Set(shuffled(labels.keys(), random).slice(0, Math.round(share * labels.length)));
  return labels.map((label, index) => {
    if (!ambiguous.has(index)) return [label];
    const others = classes.filter((other) => other !== label);
    return [label, ...shuffled(others, random).slice(0, falseLabels)].sort((a, b) => a - b);
  });
}
