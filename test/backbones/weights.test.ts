import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { downloadWeights } from '../../src/train/backbones/weights.js';
import { planRun } from '../../src/train/plan.js';
import { train } from '../../src/train/train.js';
import { newFolder } from '../data/helpers.js';
import { pictures, writeSet } from './pictures.js';
import { tinyDinov2, tinyResnet } from './tiny-weights.js';

const bytes = readFileSync(join(tinyDinov2(), 'model.safetensors'));
const requests = [];
const hub = createServer((request, response) => {
  requests.push(request.url);
  if (request.url.startsWith('/down/')) request.socket.destroy();
  else if (request.url === '/blob') response.end(bytes);
  else response.writeHead(302, { location: '/blob' }).end();
}).listen(0, '127.0.0.1');
await once(hub, 'listening');
const endpoint = `http://127.0.0.1:${hub.address().port}`;
const photos = await writeSet(pictures(20, { side: 70 }));

beforeEach(() => {
  requests.length = 0;
  vi.stubEnv('HF_ENDPOINT', `${endpoint}/`);
});
afterAll(() => hub.close());

describe('the hub', () => {
  test('gives the pinned revision, with progress, once', async () => {
    const file = {
      repository: 'a/b',
      revision: 'abc',
      sha256: createHash('sha256').update(bytes).digest('hex'),
    };
    const onTask = vi.fn();
    expect(readFileSync(await downloadWeights(file, onTask)).equals(bytes)).toBe(true);
    const size = bytes.length / 1e6;
    expect(onTask).toHaveBeenLastCalledWith({ task: 'Downloading a/b', done: size, total: size, unit: 'MB' });
    await downloadWeights(file);
    expect(requests).toEqual(['/a/b/resolve/abc/model.safetensors', '/blob']);
  });

  test('cannot pass off other weights', async () => {
    await expect(train({ ...photos, out: newFolder() })).rejects.toThrow(/checksum.*discarded/);
  });

  test('when out of reach, stops the run with the ways forward', async () => {
    vi.stubEnv('HF_ENDPOINT', `${endpoint}/down`);
    const out = join(newFolder(), 'model');
    await expect(train({ ...photos, out })).rejects.toThrow(
      /dinov2-small.*--weights.*HF_ENDPOINT.*--backbone resnet10/s,
    );
    expect(existsSync(out)).toBe(false);
  });

  test('is not asked for a set that is too small', async () => {
    const few = await writeSet(pictures(18, { side: 70 }));
    await expect(train({ ...few, out: newFolder() })).rejects.toThrow(/18 distinct.*needs 19/);
    await expect(train({ ...photos, out: newFolder(), finetune: true })).rejects.toThrow(/needs 96/);
    expect(requests).toEqual([]);
  });
});

test.each([
  [{ backbone: 'dinov2-small', finetune: true }, /only be used frozen.*resnet18-imagenet/],
  [{ backbone: 'resnet20', finetune: true }, /resnet20 trains from scratch/],
  [{ size: 100 }, /multiple of 14, such as 112/],
  [{ weights: newFolder() }, /model.safetensors does not exist/],
  [{ weights: photos.labels }, /not a safetensors file/],
  [{ weights: tinyResnet() }, /does not hold the weights of facebook\/dinov2-small/],
])('a wrong option is named: %#', async (options, message) => {
  await expect(train({ ...photos, out: newFolder(), ...options })).rejects.toThrow(message);
});

test.each([
  [70, {}, 'dinov2-small', 224],
  [70, { finetune: true }, 'resnet18-imagenet', 224],
  [70, { recipe: 'paper' }, 'resnet34x2', 32],
  [70, { size: 48 }, 'resnet10', 48],
  [28, {}, 'resnet10', 28],
  [64, {}, 'resnet10', 32],
])('images of %i px with %o get %s at %i px, and are told so', async (side, options, backbone, size) => {
  const log = vi.fn();
  const plan = await planRun({ ...(await writeSet(pictures(1, { side }))), ...options, log });
  expect(plan).toEqual({ backbone, size, channels: 3 });
  expect(log).toHaveBeenCalledExactlyOnceWith(expect.stringContaining(`${backbone} at ${size} px: `));
});
