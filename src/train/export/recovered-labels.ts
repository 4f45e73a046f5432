import { formatCsv } from '../../data/csv.js';
import type { LabelledSet } from '../../data/labelled-set.js';
import { indexOfLargest, rowOf } from '../../rows.js';

/** The text of labels.csv. */
export function recoveredLabels({ names, classes }: LabelledSet, confidence: Float32Array): string {
  const rows = names.map((name, index) => {
    const row = rowOf(confidence, classes.length, index);
    const best = indexOfLargest(row);
    return [name, classes[best], Number(row[best].toFixed(4))];
  });
  return formatCsv([['image', 'label', 'confidence'], ...rows]);
}
