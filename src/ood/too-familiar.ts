// Whether some images look far more familiar to a screen than new ones do, as its own training images can.
import { meanOf } from '../rows.js';

/** The normal quantile that 1% of honest sets pass. */
const SIGNIFICANT = 2.33;
/** In a large set a harmless drift is significant too. */
const FAR = 2 / 3;

/**
 * Mann and Whitney's test: the p-values of new images average about a half. Counting flags cannot tell, since
 * a hundred honest images may well raise none.
 */
export function isTooFamiliar(pValues: Float32Array, calibrationImages: number): boolean {
  const expected = (1 + calibrationImages / 2) / (1 + calibrationImages);
  const standardError = Math.sqrt((1 / pValues.length + 1 / calibrationImages) / 12);
  return meanOf(pValues) > Math.max(expected + SIGNIFICANT * standardError, FAR);
}
