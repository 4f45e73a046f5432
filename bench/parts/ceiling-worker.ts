// Runs a model file for as long as each message asks, and replies with its images a second.
import { randomBytes } from 'node:crypto';
import { pixelBytes } from '#dist/image/preprocessing.js';
import { INPUT_NAME } from '#dist/model/metadata.js';
import { readModelFile } from '#dist/model/model-file.js';
import { openSession } from '#dist/runtime/session.js';

const { bytes, metadata } = await readModelFile(process.argv[2]);
const { height, width, channels } = metadata.preprocessing;
const session = await openSession(bytes, { device: 'cpu', threads: 1 });

process.on('message', async ({ batch, seconds }: { batch: number; seconds: number }) => {
  const data = new Uint8Array(randomBytes(batch * pixelBytes(metadata.preprocessing)));
  const feeds = { [INPUT_NAME]: { data, dims: [batch, height, width, channels] } };
  await session.run(feeds);
  const start = performance.now();
  let images = 0;
  for (; performance.now() - start < 1000 * seconds; images += batch) await session.run(feeds);
  process.send?.((1000 * images) / (performance.now() - start));
});
process.send?.(0);
