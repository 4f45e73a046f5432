// Our memory over a long run of small images, and then after photos.
import type { Bench } from '../bench.js';
import { checkReplies } from '../load/check.js';
import { type ClosedLoad, closedLoop } from '../load/closed-loop.js';
import { contender, US } from '../servers/contenders.js';
import { withServer } from '../servers/launch.js';
import { IMAGE_KINDS, type ImageKind } from '../setup/images.js';

const LEGS = 10;
/** A slower leg is cut short, and the table shows the smaller count. */
const SLOWEST_RATE = 500;
const SAMPLE_MS = 500;

export async function measureSoak(bench: Bench): Promise<void> {
  const who = contender(US, 'resnet20', 'int8');
  await withServer(bench, who, async (server) => {
    let leg = 0;
    const runLeg = async (image: ImageKind, load: Omit<ClosedLoad, 'connections'>): Promise<void> => {
      const bodies = await bench.bodies(image);
      const seen: number[] = [];
      const sampler = setInterval(() => seen.push(server.memory().pss), SAMPLE_MS);
      const figures = await closedLoop(server, bodies, { connections: 32, ...load });
      clearInterval(sampler);
      const memory = server.memory();
      const peak = Math.max(memory.pss, ...seen);
      bench.results.record({ part: 'soak', leg: ++leg, image }, { ...figures, ...memory, peak });
    };
    const requests = Math.ceil(bench.options.soakRequests / LEGS);
    while (leg < LEGS) await runLeg('png', { requests, seconds: requests / SLOWEST_RATE });
    await checkReplies(bench, who, server, await bench.bodies('png'));
    for (const image of bench.chosen(IMAGE_KINDS)) {
      if (image !== 'png') await runLeg(image, { seconds: bench.options.seconds });
    }
  });
}
