// How well a score tells foreign images from familiar ones. Familiar is the positive class, an image is
// accepted when its score is at most the threshold, and tied images are accepted together, as in scikit-learn.

export interface Separation {
  auroc: number;
  /** Average precision at finding familiar images. It depends on the ratio of the sets' sizes. */
  auprIn: number;
  /** The share of foreign images accepted at the first threshold that accepts 95% of familiar ones. */
  fpr95: number;
}

/** How many images of each set are accepted, from none to all, at each distinct score. Scores are finite. */
export function rocCounts(
  familiar: Float32Array,
  foreign: Float32Array,
): [familiar: number, foreign: number][] {
  const [first, second] = [familiar.toSorted(), foreign.toSorted()];
  const counts: [number, number][] = [[0, 0]];
  for (let [right, wrong] = [0, 0]; right < first.length || wrong < second.length; ) {
    const threshold = Math.min(
      first[right] ?? Number.POSITIVE_INFINITY,
      second[wrong] ?? Number.POSITIVE_INFINITY,
    );
    while (first[right] <= threshold) right++;
    while (second[wrong] <= threshold) wrong++;
    counts.push([right, wrong]);
  }
  return counts;
}

export function separation(familiar: Float32Array, foreign: Float32Array): Separation {
  const counts = rocCounts(familiar, foreign);
  let [area, precision] = [0, 0];
  for (let step = 1; step < counts.length; step++) {
    const [[rightBefore, wrongBefore], [right, wrong]] = [counts[step - 1], counts[step]];
    area += ((wrong - wrongBefore) * (right + rightBefore)) / 2;
    precision += ((right - rightBefore) * right) / (right + wrong);
  }
  const [, accepted] = counts.find(([right]) => right / familiar.length >= 0.95) as [number, number];
  return {
    auroc: area / (familiar.length * foreign.length),
    auprIn: precision / familiar.length,
    fpr95: accepted / foreign.length,
  };
}
