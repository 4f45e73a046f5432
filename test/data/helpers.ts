import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import sharp from 'sharp';
import { pack } from 'tar-stream';
import { afterAll } from 'vitest';
import { ZipFile } from 'yazl';

const root = mkdtempSync(join(tmpdir(), 'oodscreen-data-'));
process.env.OODSCREEN_CACHE = join(root, 'cache');
afterAll(() => rmSync(root, { recursive: true }));

export const newFolder = () => mkdtempSync(join(root, 'case-'));

export function folderOf(files) {
  const folder = newFolder();
  for (const [name, bytes] of files) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), bytes);
  }
  return folder;
}

export const fileOf = (name, bytes) => join(folderOf([[name, bytes]]), name);

export function zipOf(files, options = {}) {
  const zip = new ZipFile();
  for (const [name, bytes] of files) zip.addBuffer(Buffer.from(bytes), name, options);
  zip.end({ forceZip64Format: options.forceZip64Format });
  return buffer(zip.outputStream);
}

export function tarOf(files) {
  const tar = pack();
  for (const [name, bytes] of files) tar.entry({ name }, Buffer.from(bytes));
  tar.finalize();
  return buffer(tar);
}

export function idxOf(dimensions, values) {
  const header = Buffer.alloc(4 + 4 * dimensions.length);
  for (const [index, value] of [0x800 + dimensions.length, ...dimensions].entries()) {
    header.writeUInt32BE(value, 4 * index);
  }
  return Buffer.concat([header, Buffer.from(values)]);
}

/** A CIFAR record of one colour. */
export const cifarRecord = (labels, colour) =>
  Buffer.concat([Buffer.from(labels), ...colour.map((value) => Buffer.alloc(1024, value))]);

export const greyPng = (shade, width = 4, height = width) =>
  sharp(Buffer.alloc(width * height, shade), { raw: { width, height, channels: 1 } })
    .toColourspace('b-w')
    .png()
    .toBuffer();
