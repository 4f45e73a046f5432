// Trains ResNet-20 until the seconds are up or one epoch is exported. Prints images a second and peak MB.
import { join } from 'node:path';
import { train } from '#dist/train/train.js';

const BATCH_SIZE = 100;
const WARM_UP_STEPS = 5;

const [data, out, seconds] = process.argv.slice(2);
let start = 0;
let rate = 0;

class TimeUp extends Error {}

await train({
  images: join(data, 'train.tar'),
  labels: join(data, 'train.csv'),
  out,
  overwrite: true,
  backbone: 'resnet20',
  method: 'd2cnn',
  device: 'cpu',
  batchSize: BATCH_SIZE,
  epochs: 1,
  onProgress({ step }) {
    if (step <= WARM_UP_STEPS) {
      start = performance.now();
      return;
    }
    const elapsed = (performance.now() - start) / 1000;
    rate = (BATCH_SIZE * (step - WARM_UP_STEPS)) / elapsed;
    if (elapsed >= Number(seconds)) throw new TimeUp();
  },
}).catch((error) => {
  if (!(error instanceof TimeUp)) throw error;
});
console.log(JSON.stringify({ rate, rss: (1024 * process.resourceUsage().maxRSS) / 1e6 }));
