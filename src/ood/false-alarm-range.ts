/** P(Binomial(trials, chance) ≥ least) */
function binomialTail(trials: number, chance: number, least: number): number {
  let logTerm = trials * Math.log1p(-chance);
  let below = 0;
  for (let successes = 0; successes < least; successes++) {
    below += Math.exp(logTerm);
    logTerm += Math.log(((trials - successes) * chance) / ((successes + 1) * (1 - chance)));
  }
  return 1 - below;
}

/** k = ⌊rate·(n + 1)⌋: the threshold is the k-th highest of n calibration scores. */
export function thresholdRank(calibrationImages: number, rate: number): number {
  return Math.floor(rate * (calibrationImages + 1) + 1e-9);
}

/**
 * Where a conformal screen's real false-alarm rate lies, 19 times in 20.
 * The rate is distributed as Beta(k, n + 1 − k).
 */
export function falseAlarmRange(calibrationImages: number, rate: number): [number, number] {
  const rank = thresholdRank(calibrationImages, rate);
  const quantile = (level: number): number => {
    let [low, high] = [0, 1];
    while (high - low > 1e-6) {
      const middle = (low + high) / 2;
      if (binomialTail(calibrationImages, middle, rank) < level) low = middle;
      else high = middle;
    }
    return Number(high.toFixed(4));
  };
  return [quantile(0.025), quantile(0.975)];
}
