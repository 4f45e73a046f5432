// Tries each peer's settings, for the table in servers/contenders.ts.
import type { Bench } from '../bench.js';
import { closedLoop } from '../load/closed-loop.js';
import { contender, PEERS, SWEEPS } from '../servers/contenders.js';
import { withServer } from '../servers/launch.js';
import { IMAGE_KINDS } from '../setup/images.js';
import { NETWORKS, THUMBNAIL_NETWORKS } from '../setup/models.js';

export async function tune(bench: Bench): Promise<void> {
  const { seconds } = bench.options;
  for (const network of bench.chosen(NETWORKS, THUMBNAIL_NETWORKS)) {
    for (const server of bench.chosen(PEERS)) {
      for (const settings of SWEEPS[server]) {
        await withServer(bench, { ...contender(server, network, 'fp32'), settings }, async (running) => {
          for (const image of bench.chosen(IMAGE_KINDS, ['png'])) {
            const bodies = await bench.bodies(image);
            await closedLoop(running, bodies, { connections: 8, seconds: seconds / 2 });
            const { rate, cpu, refused, unanswered } = await closedLoop(running, bodies, {
              connections: 32,
              seconds,
            });
            const { p50 } = await closedLoop(running, bodies, { connections: 1, seconds: seconds / 4 });
            const tried = { part: 'tune', network, image, server, settings: JSON.stringify(settings) };
            bench.results.record(tried, { rate, cpu, p50, refused, unanswered });
          }
        });
      }
    }
  }
}
