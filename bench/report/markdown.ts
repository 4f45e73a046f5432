export type Cell = string | number;

const NUMBER = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

function format(cell: Cell): string {
  if (typeof cell === 'string') return cell;
  return Number.isFinite(cell) ? NUMBER.format(cell) : '–';
}

export function times(ratio: number): Cell {
  return Number.isFinite(ratio) ? `${ratio.toFixed(2)}×` : Number.NaN;
}

export function percent(share: number): Cell {
  return Number.isFinite(share) ? `${Math.round(100 * share)}%` : Number.NaN;
}

/** Leaves out rows with no measured number, and is empty if that is all of them. */
export function table(title: string, header: string[], rows: Cell[][]): string {
  const measured = rows.filter((row) => row.some(Number.isFinite));
  if (measured.length === 0) return '';
  const lines = [header, header.map(() => '---'), ...measured].map(
    (row) => `| ${row.map(format).join(' | ')} |`,
  );
  return `### ${title}\n\n${lines.join('\n')}`;
}
