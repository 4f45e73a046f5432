import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import sharp from 'sharp';
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { generateCandidates } from '../../src/data/benchmarks/candidates.js';
import { BENCHMARKS } from '../../src/data/benchmarks/catalogue.js';
import { prepareBenchmark } from '../../src/data/benchmarks/prepare.js';
import { openImages } from '../../src/data/images.js';
import { download } from '../../src/download.js';
import { cifarRecord, fileOf, folderOf, idxOf, newFolder, tarOf } from './helpers.js';

const cifar100 = gzipSync(
  await tarOf([
    ['cifar-100-binary/fine_label_names.txt', 'apple\naquarium_fish\nbaby\n\n'],
    [
      'cifar-100-binary/train.bin',
      Buffer.concat([cifarRecord([19, 2], [1, 2, 3]), cifarRecord([4, 0], [4, 5, 6])]),
    ],
    ['cifar-100-binary/test.bin', cifarRecord([0, 1], [7, 8, 9])],
  ]),
);
const sum = (algorithm) => `${algorithm}:${createHash(algorithm).update(cifar100).digest('hex')}`;

let requests = 0;
const server = createServer((request, response) => {
  requests++;
  if (request.url === '/moved') response.writeHead(302, { location: '/cifar.tar.gz' }).end();
  else if (request.url === '/cifar.tar.gz') response.end(cifar100);
  else if (request.url === '/other') response.end('other bytes');
  else if (request.url === '/cut')
    response.writeHead(200, { 'content-length': 99 }).write('x', () => response.destroy());
  else if (request.url === '/dropped') response.destroy();
  else response.writeHead(404).end();
}).listen(0, '127.0.0.1');
await once(server, 'listening');
const origin = `http://127.0.0.1:${server.address().port}`;
afterAll(() => server.close());
beforeEach(() => {
  process.env.OODSCREEN_CACHE = newFolder();
});

const exact = { candidates: { flipProbability: 0 }, seed: 0 };
const text = (folder, name) => readFileSync(join(folder, name), 'utf8');

async function firstPixels(path) {
  const pixels = {};
  for await (const { name, read } of openImages(path)) {
    pixels[name] = [
      ...(
        await sharp(await read())
          .raw()
          .toBuffer()
      ).subarray(0, 3),
    ];
  }
  return pixels;
}

describe('download', () => {
  test('follows redirects, reports progress, caches, and replaces a damaged copy', async () => {
    const progress = [];
    const file = { url: `${origin}/moved`, checksum: sum('sha256') };
    const path = await download({ ...file, onProgress: (...bytes) => progress.push(bytes) });
    expect(readFileSync(path)).toEqual(cifar100);
    expect(progress.at(-1)).toEqual([cifar100.length, cifar100.length]);

    const before = requests;
    expect(await download(file)).toBe(path);
    expect(requests).toBe(before);

    writeFileSync(path, 'damaged');
    expect(readFileSync(await download(file))).toEqual(cifar100);
  });

  test.each([
    ['/other', /checksum .* was discarded/],
    ['/absent', /answered 404/],
    ['/cut', /Cannot download .*\/cut/],
  ])('keeps nothing of %s', async (path, message) => {
    await expect(download({ url: origin + path, checksum: sum('md5') })).rejects.toThrow(message);
    expect(readdirSync(join(process.env.OODSCREEN_CACHE, 'downloads'))).toEqual([]);
  });
});

describe('prepareBenchmark', () => {
  const servedAt = (path) => ({
    ...BENCHMARKS.cifar100,
    downloads: [{ url: origin + path, checksum: sum('md5') }],
  });

  test('downloads CIFAR-100 and uses its fine labels', async () => {
    const out = newFolder();
    await prepareBenchmark(servedAt('/cifar.tar.gz'), { ...exact, out });
    expect(text(out, 'train.csv')).toBe('image,labels\ntrain-0.png,baby\ntrain-1.png,apple\n');
    expect(text(out, 'test.csv')).toBe('image,labels\ntest-0.png,aquarium_fish\n');
    expect(await firstPixels(join(out, 'train.tar'))).toEqual({
      'train-0.png': [1, 2, 3],
      'train-1.png': [4, 5, 6],
    });
    expect(readdirSync(out).sort()).toEqual([
      'test.csv',
      'test.tar',
      'train-truth.csv',
      'train.csv',
      'train.tar',
    ]);
  });

  test('offers --from when the download fails', async () => {
    await expect(prepareBenchmark(servedAt('/dropped'), { ...exact, out: newFolder() })).rejects.toThrow(
      /--from/,
    );
  });

  test('reads Fashion-MNIST gzipped or not, and overwrites only when told', async () => {
    const from = folderOf([
      ['raw/train-images-idx3-ubyte.gz', gzipSync(idxOf([2, 1, 1], [50, 60]))],
      ['raw/train-labels-idx1-ubyte.gz', gzipSync(idxOf([2], [9, 0]))],
      ['raw/t10k-images-idx3-ubyte', idxOf([1, 1, 1], [70])],
      ['raw/t10k-labels-idx1-ubyte', idxOf([1], [7])],
    ]);
    const out = folderOf([['test.csv', 'mine']]);
    const options = { ...exact, from, out };
    await expect(prepareBenchmark(BENCHMARKS['fashion-mnist'], options)).rejects.toThrow(/already exists/);
    expect(text(out, 'test.csv')).toBe('mine');
    await prepareBenchmark(BENCHMARKS['fashion-mnist'], { ...options, overwrite: true });
    expect(text(out, 'train-truth.csv')).toBe(
      'image,labels\ntrain-0.png,Ankle boot\ntrain-1.png,T-shirt/top\n',
    );
    expect(await firstPixels(join(out, 'test.tar'))).toEqual({ 'test-0.png': [70, 70, 70] });
  });

  test('takes the union of votes, even where it misses the truth', async () => {
    const from = fileOf('cifar.tar.gz', cifar100);
    const withVotes = async (rows) => {
      const out = newFolder();
      const votes = fileOf('votes.csv.gz', gzipSync(`index,annotator1,annotator2\n${rows}`));
      await prepareBenchmark(BENCHMARKS.cifar100, { from, out, seed: 0, candidates: { votes } });
      return text(out, 'train.csv');
    };
    expect(await withVotes('1,baby,apple\n0,apple,apple')).toBe(
      'image,labels\ntrain-0.png,apple\ntrain-1.png,apple|baby\n',
    );
    await expect(withVotes('0,apple,pear')).rejects.toThrow(/row 2: "pear"/);
    await expect(withVotes('0,apple,baby')).rejects.toThrow(/no vote for the image with index 1/);
  });

  test('names the files that a source lacks', async () => {
    const options = { ...exact, from: fileOf('cifar.tar.gz', cifar100), out: newFolder() };
    await expect(prepareBenchmark(BENCHMARKS.cifar10, options)).rejects.toThrow(/lacks batches.meta.txt/);
  });
});

describe('generated candidates', () => {
  const labels = Array.from({ length: 5000 }, (_, index) => index % 10);

  test.each([
    [{ flipProbability: 0.3 }, 0.3],
    [{ falseLabels: 3, share: 0.6 }, (0.6 * 3) / 9],
  ])('%j holds the truth in class order, and each false label equally often', (ambiguity, rate) => {
    const sets = generateCandidates(labels, 10, ambiguity, 0);
    expect(
      sets.every((set, index) => set.includes(labels[index]) && set.join() === set.toSorted().join()),
    ).toBe(true);
    for (let label = 0; label < 10; label++) {
      const falseUses = sets.filter((set) => set.includes(label)).length - 500;
      expect(Math.abs(falseUses / 4500 - rate)).toBeLessThan(0.025);
    }
    expect(generateCandidates(labels, 10, ambiguity, 0)).toEqual(sets);
    expect(generateCandidates(labels, 10, ambiguity, 1)).not.toEqual(sets);
  });

  test('exactly the share of images get exactly that many false labels', () => {
    const sizes = generateCandidates(labels, 10, { falseLabels: 3, share: 0.6 }, 0).map((set) => set.length);
    expect([1, 4].map((size) => sizes.filter((other) => other === size).length)).toEqual([2000, 3000]);
    expect(() => generateCandidates(labels, 10, { falseLabels: 10, share: 1 }, 0)).toThrow(/at most 9/);
  });
});
