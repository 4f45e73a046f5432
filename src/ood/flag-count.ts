// Whether a screen flags more, or fewer, of some images than it would of familiar ones.
import { sum } from 'd3-array';
import { thresholdRank } from './false-alarm-range.js';

/** At most this share of honest sets is called unusual, in each direction. */
const SIGNIFICANCE = 0.01;
/** In a large set a harmless drift is significant too, so the count must also be this many times off. */
const FAR = 1.5;

export interface FlagCount {
  images: number;
  flagged: number;
  /** Of the screen that flagged them. */
  calibrationImages: number;
  rate: number;
}

/**
 * The chance of each number of flags among familiar images. The threshold is the k-th highest of n calibration
 * scores, so the real rate is Beta(k, n + 1 − k) and the count is beta-binomial: both samples' luck is in it.
 */
export function flagChances({ images, calibrationImages, rate }: Omit<FlagCount, 'flagged'>): Float64Array {
  const above = thresholdRank(calibrationImages, rate);
  const below = calibrationImages + 1 - above;
  let logChance = 0;
  for (let image = 0; image < images; image++)
    logChance += Math.log((below + image) / (above + below + image));
  return Float64Array.from({ length: images + 1 }, (_, flags) => {
    const chance = Math.exp(logChance);
    logChance += Math.log(
      ((images - flags) * (above + flags)) / ((flags + 1) * (below + images - flags - 1)),
    );
    return chance;
  });
}

export function judgeFlagCount(count: FlagCount): 'too many' | 'too few' | 'usual' {
  const chances = flagChances(count);
  const { flagged } = count;
  const expected = sum(chances, (chance, flags) => chance * flags);
  if (flagged > FAR * expected && sum(chances.subarray(flagged)) < SIGNIFICANCE) return 'too many';
  if (flagged < expected / FAR && sum(chances.subarray(0, flagged + 1)) < SIGNIFICANCE) return 'too few';
  return 'usual';
}
