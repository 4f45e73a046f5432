import fc from 'fast-check';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { formatCsv } from '../../src/data/csv.js';
import { matchClasses } from '../../src/data/labels/class-names.js';
import { readLabelFile } from '../../src/data/labels/label-file.js';
import { assignLabels } from '../../src/data/labels/match-images.js';
import { fileOf, zipOf } from './helpers.js';

const NAMES = ['a.jpg', 'b.jpg', 'c.jpg', 'd.jpg'];
const WANTED = ['cat|dog', 'dog', 'cat', 'dog|owl'];

const assign = async (bytes, names = NAMES) =>
  assignLabels(await readLabelFile(fileOf('labels', bytes)), names);
const read = async (bytes, names = NAMES) =>
  (await assign(bytes, names)).labels.map((labels) => [...new Set(labels)].sort().join('|'));
const withCells = (...cells) =>
  ['image,labels', ...cells.map((cell, index) => `${NAMES[index % 4]},${cell}`)].join('\n');
const CLEAN = withCells(...WANTED);

function xlsxOf(...sheets) {
  const cell = (value, column, row) => {
    const content =
      typeof value === 'number' ? `><v>${value}</v>` : ` t="inlineStr"><is><t>${value}</t></is>`;
    return `<c r="${'ABCDE'[column]}${row + 1}"${content}</c>`;
  };
  const sheetXml = (rows) =>
    rows.map(
      (cells, row) => `<row r="${row + 1}">${cells.map((v, column) => cell(v, column, row)).join('')}</row>`,
    );
  const relation = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
  const list = (item) => sheets.map((_, index) => item(index + 1)).join('');
  return zipOf([
    [
      'xl/workbook.xml',
      `<workbook xmlns:r="${relation}"><sheets>${list((n) => `<sheet name="S${n}" sheetId="${n}" r:id="r${n}"/>`)}</sheets></workbook>`,
    ],
    [
      'xl/_rels/workbook.xml.rels',
      `<Relationships>${list((n) => `<Relationship Id="r${n}" Type="${relation}/worksheet" Target="worksheets/sheet${n}.xml"/>`)}</Relationships>`,
    ],
    ...sheets.map((rows, index) => [
      `xl/worksheets/sheet${index + 1}.xml`,
      `<worksheet><sheetData>${sheetXml(rows).join('')}</sheetData></worksheet>`,
    ]),
  ]);
}

test.each(
  Object.entries({
    clean: CLEAN,
    'no header': CLEAN.replace('image,labels\n', ''),
    tabs: CLEAN.replaceAll(',', '\t'),
    'semicolons, with commas between candidates': CLEAN.replaceAll(',', ';').replaceAll('|', ', '),
    'semicolons between candidates': CLEAN.replaceAll('|', ';'),
    'line breaks between candidates': withCells('"cat\ndog"', 'dog', 'cat', '"dog\r\nowl"'),
    'unquoted commas': withCells('cat,dog', 'dog', 'cat', 'owl,dog'),
    'Python lists': withCells(`"['cat', 'dog']"`, "['dog']", "['cat']", `"['dog', 'owl']"`),
    'byte-order mark and CRLF': `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`,
    'UTF-16': Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le'),
    'title and empty rows': `sep=,\nPets, spring 2024\n,\n${CLEAN.replaceAll('\n', '\n\n,\n')}`,
    'a repeated header': `${CLEAN}\n${CLEAN}`,
    'spaces and case':
      ' Image , LABELS \nA.JPG , Cat | dog\nb.jpg,\u00a0dog\nc.jpg,cat.\nd.jpg, "DOG|owl"\nc.jpg,cat',
    'spellings used equally often': withCells('ｃａｔ|dog', 'DOG', 'cat', 'dog.|owl'),
    'Windows paths': CLEAN.replace(/(\w\.jpg)/g, 'C:\\My photos\\$1'),
    'names without extensions': CLEAN.replaceAll('.jpg', '').replaceAll(',', ';'),
    'headings in another language': CLEAN.replace('image,labels', 'Bild,Tierart'),
    'a class_id column alone': CLEAN.replace('labels', 'class_id'),
    'extra columns':
      ',id,labels,file,notes,confidence,true_label\n0,7,cat|dog,a.jpg,owl,1,owl\n1,8,dog,b.jpg,,0,cat\n2,9,cat,c.jpg,,1,cat\n3,5,dog|owl,d.jpg,,1,dog',
    'a row for each vote':
      'image,annotator,label\na.jpg,Al,cat\na.jpg,Bo,dog\nb.jpg,Al,dog\nc.jpg,Al,cat\nd.jpg,Al,owl\nd.jpg,Bo,dog',
    'a column for each annotator':
      'image,Rater 1,Rater 2\na.jpg,cat,dog\nb.jpg,dog,N/A\nc.jpg,-,cat\nd.jpg,owl,dog',
    'annotators by name':
      'image,Al,Bo,comment\na.jpg,cat,dog,dark\nb.jpg,dog,,\nc.jpg,cat,cat,\nd.jpg,owl,dog,',
    'a matrix':
      'id,image,cat,dog,owl,checked\n1,a.jpg,1,1,0,1\n2,b.jpg,0,1.0,0,1\n3,c.jpg,x,,,0\n4,d.jpg,FALSE,TRUE,TRUE,1',
    'JSON Lines': NAMES.map((image, row) =>
      JSON.stringify({ image, labels: WANTED[row].split('|'), score: 1 }),
    ).join('\n'),
  }),
)('reads %s', async (_, bytes) => {
  expect(await read(bytes)).toEqual(WANTED);
});

test('reads the xlsx sheet that lists images, and refuses two', async () => {
  const rows = [
    ['Pets'],
    ['image', 'cat', 'dog', 'owl'],
    ['a.jpg', 1, 1, 0],
    ['b.jpg', 0, 1, 0],
    ['c.jpg', 1, 0, 0],
    ['d.jpg', 0, 1, 1],
  ];
  expect(await read(await xlsxOf([['How to label']], rows))).toEqual(WANTED);
  await expect(read(await xlsxOf(rows, rows))).rejects.toThrow(/two sheets, "S1" and "S2"/);
});

test.each([
  ['utf8', ['café', 'thé']],
  ['windows-1252', ['crème brûlée', 'œuf']],
  ['windows-1252', ['Vögel', 'Kühe']],
  ['windows-1251', ['кошка', 'собака']],
  ['shift_jis', ['ねこ', 'いぬ']],
])('reads %s: %j', async (encoding, classes) => {
  const cells = Array.from({ length: 40 }, (_, row) => classes[row % 2]);
  expect(await read(iconv.encode(withCells(...cells), encoding))).toEqual([...classes, ...classes]);
});

test.each(['/', ' ', ' or ', ' + ', ' and '])('%j separates names that all stand alone too', async (mark) => {
  const cells = ['cat|dog', 'dog|owl', 'cat|owl', 'cat', 'cat', 'dog', 'owl'];
  const text = withCells(...cells).replaceAll('|', mark);
  expect(await read(text)).toEqual(cells.slice(0, 4));
});

test('a list in words is read although its names never stand alone', async () => {
  const text = withCells('"cat, fox or dog"', 'dog or cat', 'fox or dog', '"fox, cat, or dog"');
  expect(await read(text)).toEqual(['cat|dog|fox', 'cat|dog', 'dog|fox', 'cat|dog|fox']);
});

test.each([' or ', '/', ' + ', ' & ', ' and ', ' '])(
  'pairs joined by %j never become classes of their own',
  async (mark) => {
    const classes = ['ant', 'bee', 'cat', 'dog', 'owl'];
    const pairs = classes.flatMap((first, index) =>
      classes.slice(index + 1).map((second) => [first, second]),
    );
    for (const alone of [[], ['ant'], ['ant', 'bee']]) {
      const text = withCells(...pairs.map((pair) => pair.join(mark)), ...alone);
      const outcome = await assign(text).then(
        ({ labels }) => [...new Set(labels.flat())].sort().join(),
        ({ message }) => message,
      );
      expect(outcome).toMatch(/^ant,bee,cat,dog,owl$|could be one class or several/);
    }
  },
);

test('a guess, and words joined by _ or -, are spellings of their class', async () => {
  expect(await read(withCells('owl?|red_fox', 'owl?|red fox', 'owl|red-fox', 'red fox ??|red fox'))).toEqual([
    ...Array(3).fill('owl|red fox'),
    'red fox',
  ]);
});

test('one accent among English prose is still UTF-8', async () => {
  const note = 'the one that is in the middle of the string and the other thing is for the station';
  expect(await read(`image,labels,notes\na.jpg,café,${note}\nb.jpg,tea,${note}`)).toEqual([
    'café',
    'tea',
    '',
    '',
  ]);
});

test.each([
  [['T-shirt/top', 'Shirt', 'Ankle boot', 'hot dog']],
  [['tench, Tinca tinca', 'goldfish, Carassius auratus', 'hen', 'hen']],
  [['Shirt, red', 'Shirt, blue', 'Coat, red', 'Coat, blue']],
  [['red fox', 'red deer', 'grey fox', 'grey deer']],
  [['A', 'A-', 'A?', '1-2']],
  [['+', '-', '=', '@home']],
  [['0', '1', '10', '-1']],
])('labels written by formatCsv read back: %j', async (classes) => {
  const rows = classes.map((label, row) => [NAMES[row], label, 0.9, 'x|y']);
  expect(await read(formatCsv([['image', 'label', 'confidence', 'candidates'], ...rows]))).toEqual(classes);
});

test('formatCsv keeps formulas as text and numbers as numbers', () => {
  expect(formatCsv([['=1+1', '+a', '-a', '@a', 'a,"b"', -0.5]])).toBe(`'=1+1,'+a,'-a,'@a,"a,""b""",-0.5\n`);
});

test('formatCsv marks text beyond ASCII as UTF-8, and it reads back', async () => {
  const text = formatCsv([
    ['image', 'label'],
    ['a.jpg', 'Orchidée'],
  ]);
  expect([...Buffer.from(text).subarray(0, 3)]).toEqual([0xef, 0xbb, 0xbf]);
  expect((await read(text))[0]).toBe('Orchidée');
});

test('0 and 1 are classes under a label or annotator heading, and ticks under class_0', async () => {
  const table = (header) => `image,${header}\na.jpg,1,0\nb.jpg,0,1\nc.jpg,1,1`;
  expect(await read(table('label,indoors'))).toEqual(['1', '0', '1', '']);
  expect(await read(table('annotator1,annotator2'))).toEqual(['0|1', '0|1', '1', '']);
  expect(await read(table('class_0,class_1'))).toEqual(['class_0', 'class_1', 'class_0|class_1', '']);
});

test('a class keeps its most common spelling, and every choice made is reported', async () => {
  const { labels, problems } = await assign(
    'image,labels,notes\na.jpg,cafe\u0301,dark\nb.jpg,Café\nc.jpg,Cafe\u0301\nd.jpg,?\ne.jpg,tea',
  );
  expect(labels).toEqual([['Café'], ['Café'], ['Café'], []]);
  expect(problems.map(({ kind, name }) => `${kind} ${name}`)).toEqual([
    'ignored-column notes',
    'placeholder ?',
    'spelling Café',
    'missing e.jpg',
  ]);
});

test.each([
  ['image,label,candidates\na.jpg,cat,cat|dog', /row 1: cannot tell .*"label", "candidates"/],
  ['image,species,habitat\na.jpg,cat,house\nb.jpg,owl,wood', /row 1: cannot tell .*"species", "habitat"/],
  ['image,confidence\na.jpg,0.5', /row 1: cannot tell/],
  ['image,cat,dog\na.jpg,3,0\nb.jpg,2,2', /row 1: cannot tell/],
  ['image,Al,Bo\na.jpg,1,1\nb.jpg,0,0\nc.jpg,0,1', /row 1: cannot tell/],
  ['image,species,indoors,dark\na.jpg,cat,1,0\nb.jpg,owl,0,1', /row 2: "cat" under "species" is not 0 or 1/],
  ['a.jpg,cat,blurry\nb.jpg,dog,', /row 1: .*needs a header/],
  [withCells('cat', 'dog,blurry'), /row 3: "blurry" is in a column with no heading/],
  [withCells('orange', 'juice', 'orange juice'), /row 4: "orange juice" could be one class or several/],
  [withCells('cat', '"cat, tabby"'), /row 3: "cat, tabby" could be one class or several/],
  [withCells('salt', 'pepper', 'salt & pepper'), /row 4: "salt & pepper" could be one class or several/],
  [withCells('owl', 'cat or dog'), /row 3: "cat or dog" could be one class or several/],
  [withCells('A', 'A', 'a'), /row 4: "a" and "A" could be one class or two/],
  [withCells('cat', '#NAME?'), /row 3: "#NAME\?" is not a class name/],
  [withCells('cat', '"dog', 'cat'), /row 3: a quotation mark/],
  [withCells('"cat', 'dog"'), /row 2: .*holds a file name/s],
  [withCells(...Array.from({ length: 30 }, (_, row) => `item${row}`)), /nearly every label is different/],
  ['image,labels\n\na.jpg,cat\n,dog', /row 4: "dog" has no image/],
  ['image,labels\nz.jpg,cat', /no row names one of the images/],
  ['{"image":"a.jpg","label":"cat"}\n{"image":', /row 2: each line must be one JSON object/],
  ['{"image":"a.jpg","labels":[{"name":"cat"}]}', /row 1: .* is not a class name/],
  ['', /is empty/],
])('refuses %j', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

describe('image names', () => {
  const rows = (...images) => `image,labels\n${images.map((image, row) => `${image},c${row}`).join('\n')}`;

  test('match through wrapping folders, backslashes and accent forms', async () => {
    const names = ['export/x/1.jpg', 'export\\y\\1.jpg', 'export/y/cafe\u0301.jpg', 'export/y/2.jpg'];
    expect(await read(rows('x/1.jpg', 'D:\\pics\\y\\1.jpg', 'café.jpg', 'x/2.jpg'), names)).toEqual([
      'c0',
      'c1',
      'c2',
      '',
    ]);
  });

  test('keep their case where it tells two images apart', async () => {
    expect(await read(rows('a.jpg', 'A.jpg'), ['A.jpg', 'a.jpg'])).toEqual(['c1', 'c0']);
  });

  test('are refused where they could mean two images, or two could mean one', async () => {
    await expect(read(rows('1.jpg'), ['x/1.jpg', 'y/1.jpg'])).rejects.toThrow(
      /row 2: .*x\/1.jpg or y\/1.jpg/,
    );
    await expect(read(rows('train/1.jpg', 'test/1.jpg'), ['1.jpg'])).rejects.toThrow(/row 3: .*both match/);
  });
});

test('any candidate sets read the same in every layout and delimiter', async () => {
  const classes = ['Ankle boot', 'T-shirt/top', 'Vögel', 'cat'];
  const sets = fc.array(fc.subarray(classes, { minLength: 1, maxLength: 3 }), { minLength: 4, maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(sets, fc.constantFrom(',', ';', '\t'), async (candidates, delimiter) => {
      const each = (row) =>
        candidates.flatMap((set, index) => row(set).map((cells) => [NAMES[index], ...cells]));
      const tables = [
        [['image', 'labels'], ...each((set) => [[set.join('|')]])],
        [['image', 'vote'], ...each((set) => set.map((name) => [name]))],
        [['image', 'vote1', 'vote2', 'vote3'], ...each((set) => [set])],
        [['image', ...classes], ...each((set) => [classes.map((name) => Number(set.includes(name)))])],
      ];
      for (const table of tables) {
        const text = table.map((cells) => cells.join(delimiter)).join('\n');
        expect(await read(text)).toEqual(candidates.map((set) => set.join('|')));
      }
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("matchClasses finds a model's labels, exact spelling first", () => {
  expect(matchClasses([' CAFE\u0301', 'a', 'A', 'owl'], ['A', 'a', 'Café'])).toEqual([2, 1, 0, -1]);
});
