import { meanAndDeviation, meanOf } from '../rows.js';

/** Ranks from 1. Equal values share the mean of their ranks. */
export function ranksOf(values: ArrayLike<number>): Float64Array {
  const order = Array.from({ length: values.length }, (_, index) => index).sort(
    (a, b) => values[a] - values[b],
  );
  const ranks = new Float64Array(values.length);
  for (let first = 0, end = 1; first < order.length; first = end++) {
    while (end < order.length && values[order[end]] === values[order[first]]) end++;
    for (let position = first; position < end; position++) ranks[order[position]] = (first + end + 1) / 2;
  }
  return ranks;
}

/** Spearman's ρ. */
export function rankCorrelation(first: ArrayLike<number>, second: ArrayLike<number>): number {
  const [a, b] = [first, second].map((values) => {
    const ranks = ranksOf(values);
    const { mean, deviation } = meanAndDeviation(ranks);
    return ranks.map((rank) => (rank - mean) / deviation);
  });
  return meanOf(a.map((value, index) => value * b[index]));
}
