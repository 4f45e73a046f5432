// The model's own screen: the `ood_score` output, which its flag is made from.
import type { Detector } from './detector.js';

export const screen: Detector = {
  prepare: () => ({ score: ({ ood_score }) => ood_score }),
};
