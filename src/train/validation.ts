// Figures that need no true labels, as the PLENCH benchmark defines them.
import { indexOfLargest, meanOf, rowOf } from '../rows.js';

export interface Validation {
  /** The share of predictions that are candidates. */
  coveringRate: number;
  /** The mean of [ŷ ∈ S]·p_ŷ / Σ_{j∈S} p_j. */
  approximatedAccuracy: number;
}

/** normalise(S ⊙ values) for each row, or uniform over the candidates where that is all zero. */
export function maskedByCandidates(
  values: Float32Array,
  candidates: Float32Array,
  classes: number,
): Float32Array {
  const masked = values.map((value, index) => (value + 1e-30) * candidates[index]);
  for (let index = 0; index < masked.length / classes; index++) {
    const row = rowOf(masked, classes, index);
    const total = meanOf(row) * classes;
    for (let column = 0; column < classes; column++) row[column] /= total;
  }
  return masked;
}

export function validate(probabilities: Float32Array, candidates: Float32Array, classes: number): Validation {
  const confidence = maskedByCandidates(probabilities, candidates, classes);
  const predicted = Array.from(
    { length: probabilities.length / classes },
    (_, row) => row * classes + indexOfLargest(rowOf(probabilities, classes, row)),
  );
  return {
    coveringRate: meanOf(predicted.map((cell) => candidates[cell])),
    approximatedAccuracy: meanOf(predicted.map((cell) => confidence[cell])),
  };
}
