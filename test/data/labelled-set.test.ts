import sharp from 'sharp';
import { expect, test } from 'vitest';
import { loadImageSet } from '../../src/data/image-set.js';
import { loadLabelledSet } from '../../src/data/labelled-set.js';
import { describeProblems } from '../../src/data/problems.js';
import { surveyImages } from '../../src/data/survey.js';
import { fileOf, folderOf, greyPng, tarOf, zipOf } from './helpers.js';

const preprocessing = { width: 4, height: 4, channels: 1, fit: 'crop' };
const pngs = (shades) =>
  Promise.all(Object.entries(shades).map(async ([name, shade]) => [name, await greyPng(shade)]));
const load = (path, text) =>
  loadLabelledSet(path, { preprocessing, labels: text && fileOf('labels.csv', text) });
const shadesOf = ({ names, pixels }) => names.map((_, index) => pixels.get(index)[0]);

test('a folder, a wrapped and reordered zip, and a label file give one set', async () => {
  const files = await pngs({ 'Zebra/1.png': 10, 'ant/1.png': 20, 'ant/2.png': 30 });
  const folder = folderOf(files);
  const set = await load(folder);
  expect(set.classes).toEqual(['ant', 'Zebra']);
  expect(shadesOf(set)).toEqual([10, 20, 30]);
  expect([...set.candidates]).toEqual([0, 1, 1, 0, 1, 0]);

  const zip = fileOf(
    'a.zip',
    await zipOf(files.toReversed().map(([name, bytes]) => [`photos/${name}`, bytes])),
  );
  const text = 'image,labels\nant/2.png,ant\nZebra/1.png,Zebra\nant/1.png,ant';
  expect((await load(zip)).fingerprint).toBe(set.fingerprint);
  expect((await load(zip, text)).fingerprint).toBe(set.fingerprint);

  const repainted = folderOf(await pngs({ 'Zebra/1.png': 11, 'ant/1.png': 20, 'ant/2.png': 30 }));
  const others = [
    await load(repainted),
    await load(folder, `${text}|Zebra`),
    await load(folder, text.replace(',Zebra', ',Zebu')),
  ];
  for (const other of others) expect(other.fingerprint).not.toBe(set.fingerprint);
});

test('everything left out or suspect is listed', async () => {
  const files = await pngs({
    'a.png': 1,
    'b.png': 2,
    'c.png': 3,
    'd.png': 1,
    'e.png': 5,
    'f.png': 6,
    'g.png': 7,
  });
  const folder = folderOf([...files, ['bad.png', 'not an image'], ['notes.txt', '']]);
  const set = await load(
    folder,
    'image,labels\na.png,cat\nbad.png,yak\nc.png,cat|dog\nd.png,cat\ne.png,cat\nf.png,cat\ng.png,\ngone.png,elk',
  );
  expect(shadesOf(set)).toEqual([1, 3, 1, 5, 6]);
  expect(set.classes).toEqual(['cat', 'dog']);
  expect([...set.duplicateGroups]).toEqual([0, 1, 0, 3, 4]);
  expect(set.problems.map(({ kind, name }) => `${kind} ${name}`).sort()).toEqual([
    'duplicate d.png',
    'missing gone.png',
    'rare-class dog',
    `skipped ${folder}`,
    'unlabelled b.png',
    'unlabelled g.png',
    'unreadable bad.png',
  ]);
});

test('describeProblems counts what it does not show, and disarms control characters', () => {
  const problems = ['a\x1b[2J', 'b', 'c'].map((name) => ({ kind: 'missing', name, detail: 'row 2' }));
  expect(describeProblems(problems, 1)).toBe(
    'Named in the label file but not found (3):\n  a\ufffd[2J: row 2\n  and 2 more',
  );
  expect(describeProblems([])).toBe('');
});

test('folders that are not plainly classes are refused', async () => {
  await expect(load(folderOf(await pngs({ 'all/1.png': 1, '2.png': 2 })))).rejects.toThrow(/--labels/);
  await expect(load(folderOf(await pngs({ 'train/cat/1.png': 1, 'test/cat/1.png': 2 })))).rejects.toThrow(
    /either level/,
  );
});

test('a cut archive or one with no readable image gives no set', async () => {
  const tar = await tarOf(await pngs({ 'a.png': 1, 'b.png': 2 }));
  await expect(loadImageSet(fileOf('a.tar', tar.subarray(0, 1024)), { preprocessing })).rejects.toThrow(
    /truncated/,
  );
  await expect(loadImageSet(folderOf([['a.png', 'x']]), { preprocessing })).rejects.toThrow(
    /no readable image. a.png/,
  );
});

test('a survey gives the median short side, and sees one colour image at the end', async () => {
  const files = [
    ['a/1.png', await greyPng(1, 3, 50)],
    ['a/2.png', await greyPng(1, 20, 9)],
    ['a/3.png', await greyPng(1, 100)],
    ['a/bad.png', 'x'],
  ];
  expect(await surveyImages(folderOf(files))).toEqual({ grey: true, shortSide: 9 });
  const red = await sharp({ create: { width: 9, height: 9, channels: 3, background: 'red' } })
    .png()
    .toBuffer();
  expect(await surveyImages(folderOf([...files, ['z/1.png', red]]))).toEqual({ grey: false, shortSide: 9 });
});
