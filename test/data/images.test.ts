import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { openImages } from '../../src/data/images.js';
import { idxLayout, splitRecords } from '../../src/data/sources/records.js';
import { cifarRecord, fileOf, folderOf, idxOf, newFolder, tarOf, zipOf } from './helpers.js';

/** Reads only after the listing has ended, which every source must allow. */
async function contents(source) {
  const entries = [];
  for await (const entry of source) entries.push(entry);
  return Promise.all(
    entries.map(async ({ name, read }) => [
      name,
      await read().then(
        (input) => (input.data ? input : input.toString()),
        (error) => `error: ${error.message}`,
      ),
    ]),
  );
}

const replaceAll = (bytes, from, to) =>
  Buffer.from(bytes.toString('latin1').replaceAll(from, Buffer.from(to).toString('latin1')), 'latin1');

const images = [
  ['=sum.PNG', 'one'],
  ['a/b/猫.jpg', 'two'],
  ['empty.jpg', ''],
];
const litter = ['__MACOSX/a/._b.jpg', 'a/._x.jpg', '.DS_Store', 'Thumbs.db', 'labels.csv', '@eaDir/t.jpg'];

describe.each([
  ['folder', async (files) => folderOf(files)],
  ['zip', async (files) => fileOf('upload', await zipOf(files))],
  ['stored zip', async (files) => fileOf('a.zip', await zipOf(files, { compress: false }))],
  ['zip64', async (files) => fileOf('a.zip', await zipOf(files, { forceZip64Format: true }))],
  ['tar', async (files) => fileOf('upload', await tarOf(files))],
  ['tar.gz', async (files) => fileOf('upload', gzipSync(await tarOf(files)))],
])('a %s', (_, make) => {
  test('gives its images and counts the rest', async () => {
    const source = openImages(await make([...images, ...litter.map((name) => [name, 'x'])]));
    expect(await contents(source)).toEqual(images);
    expect(source.skipped).toBe(litter.length);
  });

  test('fails an oversized entry alone', async () => {
    const path = await make([
      ['a.jpg', 'x'.repeat(100_001)],
      ['b.jpg', 'y'.repeat(100_000)],
    ]);
    expect(await contents(openImages(path, { maxImageBytes: 100_000 }))).toEqual([
      ['a.jpg', 'error: The file has 100001 bytes, over the limit of 100000.'],
      ['b.jpg', 'y'.repeat(100_000)],
    ]);
  });
});

test('odd and repeated names come back intact', async () => {
  const names = ['../up.jpg', 'dir\\a.jpg', '/root.jpg', 'twice.jpg', 'twice.jpg', 'кот.jpg'];
  const files = names.map((name, index) => [name, `${index}`]);
  expect(await contents(openImages(fileOf('a.tar', await tarOf(files))))).toEqual(files);

  // The zip writer refuses such names, so they replace plain ones of the same length.
  const standIns = names.map((name, index) => `${index}`.padEnd(Buffer.byteLength(name), '_'));
  let zip = await zipOf(standIns.map((name, index) => [name, `${index}`]));
  for (const [index, name] of names.entries()) zip = replaceAll(zip, standIns[index], name);
  expect(await contents(openImages(fileOf('a.zip', zip)))).toEqual(files);
});

describe('a zip', () => {
  const files = [
    ['é.jpg', 'a'.repeat(5000)],
    ['b.jpg', 'fine'],
  ];
  async function altered(change) {
    const zip = await zipOf(files);
    change(zip, zip.indexOf('PK\x01\x02'));
    return contents(openImages(fileOf('a.zip', zip)));
  }

  test('may have UTF-8 names without the flag', async () => {
    expect(await altered((zip, record) => zip.writeUInt16LE(0, record + 8))).toEqual(files);
  });

  test.each([
    ['checksum is wrong', (zip, record) => zip.writeUInt32LE(1, record + 16)],
    ['inflates past its declared size', (zip, record) => zip.writeUInt32LE(10, record + 24)],
    ['compression method 14', (zip, record) => zip.writeUInt16LE(14, record + 10)],
    ['header is not valid', (zip, record) => zip.writeUInt32LE(3, record + 42)],
  ])('fails one entry alone: %s', async (cause, change) => {
    expect(await altered(change)).toEqual([['é.jpg', expect.stringContaining(cause)], files[1]]);
  });

  test('is refused if encrypted', async () => {
    await expect(altered((zip, record) => zip.writeUInt16LE(1, record + 8))).rejects.toThrow(
      /a\.zip: it is encrypted/,
    );
  });

  test('is refused if its entry count wrapped round', async () => {
    await expect(altered((zip) => zip.writeUInt16LE(1, zip.length - 12))).rejects.toThrow(
      /a\.zip: it holds more entries than the 1 it declares/,
    );
  });
});

test('a cut archive never reads as a whole one', async () => {
  const files = [1, 2, 3].map((index) => [`${index}.jpg`, `${index}`.repeat(600)]);
  const tar = await tarOf(files);
  const zip = await zipOf(files);
  const gzip = gzipSync(tar);
  const cuts = [
    ...Array.from({ length: 19 }, (_, step) => ['a.tar', tar.subarray(0, 256 * step)]),
    ...[3, 100, zip.length - 1].map((end) => ['a.zip', zip.subarray(0, end)]),
    ...[5, 60, gzip.length - 1].map((end) => ['a.tar.gz', gzip.subarray(0, end)]),
  ];
  for (const [name, bytes] of cuts) {
    await expect(
      contents(openImages(fileOf(name, bytes))),
      `${name} cut at ${bytes.length}`,
    ).rejects.toMatchObject({
      name: 'SourceError',
      message: expect.stringContaining(name),
    });
  }
});

test('entries before a cut are still given', async () => {
  const tar = await tarOf([1, 2, 3].map((index) => [`${index}.jpg`, 'x'.repeat(600)]));
  const names = [];
  const reading = async () => {
    for await (const { name } of openImages(fileOf('a.tar', tar.subarray(0, 3700)))) names.push(name);
  };
  await expect(reading()).rejects.toThrow(/truncated/);
  expect(names).toEqual(['1.jpg', '2.jpg']);
});

test('links are followed without looping, and a broken one is an error entry', async () => {
  const folder = folderOf([['real/a.jpg', 'a']]);
  symlinkSync(folder, join(folder, 'real/loop'));
  symlinkSync(folderOf([['b.jpg', 'b']]), join(folder, 'linked'));
  symlinkSync(join(folder, 'gone'), join(folder, 'broken.jpg'));
  expect(await contents(openImages(folder))).toEqual([
    ['broken.jpg', expect.stringContaining('ENOENT')],
    ['linked/b.jpg', 'b'],
    ['real/a.jpg', 'a'],
  ]);
});

test('a single file is one image whatever its name, and a missing one is named', async () => {
  expect(await contents(openImages(fileOf('photo', 'bytes')))).toEqual([['photo', 'bytes']]);
  await expect(contents(openImages(join(newFolder(), 'gone')))).rejects.toThrow(
    /gone: there is no such file/,
  );
});

test('IDX files give grey images, and must hold what they declare', async () => {
  const idx = idxOf([2, 2, 3], [...Array(12).keys()]);
  expect(await contents(openImages(fileOf('digits.gz', gzipSync(idx))))).toEqual([
    ['0', { data: Buffer.from([0, 1, 2, 3, 4, 5]), width: 3, height: 2, channels: 1 }],
    ['1', { data: Buffer.from([6, 7, 8, 9, 10, 11]), width: 3, height: 2, channels: 1 }],
  ]);
  await expect(contents(openImages(fileOf('digits', idx.subarray(0, -1))))).rejects.toThrow(/after 1 of 2/);
});

test('records do not depend on where chunks break', async () => {
  const values = [...Array(30).keys()];
  const idx = idxOf([5, 2, 3], values);
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(idx.length)), async (breaks) => {
      const ends = [...breaks.sort((a, b) => a - b), idx.length];
      const chunks = ends.map((end, index) => idx.subarray(ends[index - 1] ?? 0, end));
      const records = [];
      for await (const record of splitRecords(chunks, idxLayout(idx))) records.push([...record]);
      expect(records).toEqual([0, 6, 12, 18, 24].map((start) => values.slice(start, start + 6)));
    }),
    { seed: 1 },
  );
});

test.each([[[7]], [[3, 42]]])('CIFAR planes are interleaved, after the labels %j', async (labels) => {
  const record = cifarRecord(labels, [10, 20, 30]);
  record[labels.length + 1024 + 1] = 99;
  const [[, image]] = await contents(openImages(fileOf('batch.bin', record)));
  expect([...image.data.subarray(0, 9)]).toEqual([10, 20, 30, 10, 99, 30, 10, 20, 30]);
});
