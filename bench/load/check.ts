// Speed counts only with right replies.
import { readFile } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Result } from '#dist/model/result.js';
import type { Bench } from '../bench.js';
import { benchPath, runForJson } from '../run.js';
import type { Contender } from '../servers/contenders.js';
import type { Server } from '../servers/launch.js';
import type { Bodies } from '../setup/images.js';
import { post } from './post.js';

const CHECKED_IMAGES = 12;
/** Pillow and oodscreen can round a resized pixel differently. A 32 px PNG is never resized. */
const TOLERANCE = { png: 0.002, vga: 0.05, '12mp': 0.05 };

const references = new Map<string, Result[]>();

function fieldNames({ top, ood, ...rest }: Result): string[][] {
  return [rest, ood, ...top].map((part) => Object.keys(part).sort());
}

function agrees(reply: Result, reference: Result, tolerance: number): boolean {
  const near = (value: number, wanted: number): boolean =>
    Math.abs(value - wanted) <= tolerance * Math.max(1, Math.abs(wanted));
  const named = reference.top.find(({ label }) => label === reply.label);
  return (
    isDeepStrictEqual(fieldNames(reply), fieldNames(reference)) &&
    reply.version === reference.version &&
    near(named?.probability ?? 0, reference.confidence) &&
    near(reply.confidence, reference.confidence) &&
    near(reply.ood.score, reference.ood.score) &&
    near(reply.ood.partialEnergy, reference.ood.partialEnergy)
  );
}

/** Sends images all at once, so that batches form, and compares each reply with Python's for that image alone. */
export async function checkReplies(
  bench: Bench,
  who: Contender,
  server: Server,
  bodies: Bodies,
): Promise<void> {
  const paths = bodies.paths.slice(0, CHECKED_IMAGES);
  const key = `${server.file} ${bodies.kind}`;
  const command = [await bench.python('serving'), benchPath('peers/reference.py'), server.file, ...paths];
  const expected = references.get(key) ?? (await runForJson<Result[]>(command));
  references.set(key, expected);
  const images = await Promise.all(paths.map((path) => readFile(path)));
  const replies = await Promise.all(images.map((image) => post(server.url, image)));
  for (const [index, { status, body }] of replies.entries()) {
    if (status === 200 && agrees(JSON.parse(body), expected[index], TOLERANCE[bodies.kind])) continue;
    throw new Error(
      `${who.server} answered ${paths[index]} with ${status} ${body}\nExpected ${JSON.stringify(expected[index])}`,
    );
  }
}
