import { stringify } from 'csv-stringify/sync';

/** Writes CSV in which text that a spreadsheet would run as a formula gets a leading apostrophe. */
export function formatCsv(rows: (string | number)[][]): string {
  // Excel garbles UTF-8 that has no byte-order mark. Plain ASCII goes without, which suits scripts.
  const bom = rows.some((cells) => cells.some((cell) => /\P{ASCII}/u.test(String(cell))));
  return stringify(rows, { escape_formulas: true, bom });
}

/** Undoes the apostrophe that `formatCsv` adds. */
export function unescapeFormula(cell: string): string {
  return cell.replace(/^'(?=[=+\-@\t\r＝＋－＠])/, '');
}
