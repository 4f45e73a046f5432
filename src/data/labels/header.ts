// Finds a table's header, under any title rows, and the column that names the images.
import { fold } from '../text.js';
import { isImageHeading, isImageName, isPlainImageHeading, labelFamily } from './headings.js';
import { labelError, type Row } from './table.js';

export interface Column {
  /** Empty if it has none. */
  heading: string;
  /** One for each of the sheet's rows. */
  cells: string[];
}

export interface Sheet {
  path: string;
  /** The header row, or the first row of a file that has none. */
  top: Row;
  rows: Row[];
  image: Column;
  /** The other columns that have a heading or a value, from left to right. */
  others: Column[];
}

export function findSheet(path: string, table: Row[]): Sheet {
  const isWide = ({ cells }: Row): boolean => cells.filter(Boolean).length > 1;
  const isHeader = (row: Row): boolean =>
    isWide(row) && row.cells.some((cell) => isImageHeading(cell) || labelFamily(cell));
  const firstImage = table.findIndex(({ cells }) => cells.length > 1 && cells.some(isImageName));
  const above = table.slice(0, Math.max(firstImage, 0));
  const header =
    firstImage < 0
      ? (table.find((row) => isWide(row) && row.cells.some(isImageHeading)) ?? table.find(isHeader))
      : (above.findLast(isHeader) ?? above.findLast(isWide));
  if (!header && firstImage < 0) {
    throw labelError(
      path,
      table[0],
      'found no column of images. Start the file with the header image,labels.',
    );
  }

  const top = header ?? table[firstImage];
  // Files joined end to end repeat their header.
  const headerText = header && fold(header.cells.join());
  const repeatsHeader = ({ cells }: Row): boolean =>
    cells[0]?.length === header?.cells[0].length && fold(cells.join()) === headerText;
  const rows = table.slice(table.indexOf(top)).filter((row) => !repeatsHeader(row));
  if (rows.length === 0) throw labelError(path, top, 'there are no rows below the header.');

  const width = rows.reduce((widest, { cells }) => Math.max(widest, cells.length), top.cells.length);
  const columns = Array.from({ length: width }, (_, index) => ({
    heading: header?.cells[index] ?? '',
    cells: rows.map(({ cells }) => cells[index] ?? ''),
  })).filter(({ heading, cells }) => heading || cells.some(Boolean));
  const image = imageColumn(path, top, columns);
  return { path, top, rows, image, others: columns.filter((column) => column !== image) };
}

function imageColumn(path: string, top: Row, columns: Column[]): Column {
  const tests: ((column: Column) => boolean)[] = [
    ({ cells }) => 2 * cells.filter(isImageName).length >= cells.length,
    ({ heading }) => isPlainImageHeading(heading),
    ({ heading }) => isImageHeading(heading),
  ];
  const [image, rival] = tests.reduce((left, test) => {
    const passing = left.filter(test);
    return passing.length > 0 ? passing : left;
  }, columns);
  if (rival) {
    const choice = `"${image.heading || image.cells[0]}" or "${rival.heading || rival.cells[0]}"`;
    throw labelError(
      path,
      top,
      `the images could be in ${choice}. Give only one column the heading "image".`,
    );
  }
  return image;
}
