// Start to ready, and memory after load. Each server runs alone, so that it shares no pages with another.
import type { Bench } from '../bench.js';
import { closedLoop } from '../load/closed-loop.js';
import { SERVERS } from '../options.js';
import { contender, US, usualPrecision } from '../servers/contenders.js';
import { withServer } from '../servers/launch.js';
import { NETWORKS, THUMBNAIL_NETWORKS } from '../setup/models.js';

export async function measureStartup(bench: Bench): Promise<void> {
  const { rounds, seconds } = bench.options;
  const bodies = await bench.bodies('png');
  for (const network of bench.chosen(NETWORKS, THUMBNAIL_NETWORKS)) {
    for (const server of bench.chosen(SERVERS)) {
      for (let round = 0; round < (server === US ? rounds : 1); round++) {
        await withServer(bench, contender(server, network, usualPrecision(server)), async (running) => {
          const { refused, unanswered } = await closedLoop(running, bodies, {
            connections: 32,
            seconds: seconds / 2,
          });
          const figures = { ready: running.readySeconds, ...running.memory(), refused, unanswered };
          bench.results.record({ part: 'startup', network, server }, figures);
        });
      }
    }
  }
}
