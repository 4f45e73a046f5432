import { stringify } from 'csv-stringify/sync';

/** Writes CSV in which text that a spreadsheet would run as a formula gets a leading apostrophe. */
export function formatCsv(rows: (string | number)[][]): string {
  return stringify(rows, { escape_formulas: true });
}

/** Undoes the apostrophe that `formatCsv` adds. */
export function unescapeFormula(cell: string): string {
  return cell.replace(/^'(?=[=+\-@\t\r＝＋－＠])/, '');
}
