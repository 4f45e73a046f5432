// What a user should know about their data before training starts.

const HEADINGS = {
  missing: 'Named in the label file but not found',
  unreadable: 'Unreadable images, left out',
  unlabelled: 'Images with no label, left out',
  duplicate: 'Duplicate images, kept on one side of the validation split',
  'rare-class': 'Very rare classes',
  spelling: 'Spellings read as one class',
  placeholder: 'Cells read as no label',
  'ignored-column': 'Columns not read as labels',
  skipped: 'Other files',
};

export interface Problem {
  kind: keyof typeof HEADINGS;
  /** The image, class, column or source concerned. */
  name: string;
  detail: string;
}

/** Lists problems under a heading for each kind, `limit` of each at most. Empty when there are none. */
export function describeProblems(problems: Problem[], limit = 20): string {
  const lines = Object.entries(HEADINGS).flatMap(([kind, heading]) => {
    const group = problems.filter((problem) => problem.kind === kind);
    if (group.length === 0) return [];
    const shown = group.slice(0, limit).map(({ name, detail }) => `  ${name}: ${detail}`);
    const rest = group.length > limit ? [`  and ${group.length - limit} more`] : [];
    return [`${heading} (${group.length}):`, ...shown, ...rest];
  });
  // A control character in a file name must not drive the terminal.
  return lines.map((line) => line.replace(/\p{Cc}/gu, '\ufffd')).join('\n');
}
