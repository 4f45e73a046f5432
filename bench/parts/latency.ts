// Tail latency when every server is offered the same requests at the same times.
import { openLoop } from '../load/open-loop.js';
import { SERVERS } from '../options.js';
import type { Case } from '../results.js';
import {
  type Contender,
  contender,
  PEERS,
  US,
  usualPrecision,
  withLightTuning,
} from '../servers/contenders.js';
import type { ServerPool } from '../servers/pool.js';
import { IMAGE_KINDS, type ImageKind } from '../setup/images.js';
import { type Network, takesPhotos } from '../setup/models.js';
import { runServing, servingCase } from './serving.js';

/** The offered rate, as a share of the fastest peer's throughput. */
const OFFERED_SHARE = 0.4;
/** A peer whose p99 is this many times the best peer's is not run again. */
const FAR_BEHIND = 1.5;

async function fastestPeerRate(pool: ServerPool, network: Network, image: ImageKind): Promise<number> {
  const rates: number[] = [];
  for (const peer of PEERS) {
    const who = contender(peer, network, 'fp32');
    const measured = servingCase(who, image, 32);
    if (pool.bench.results.select(measured).length === 0) await runServing(pool, who, image, 32);
    rates.push(pool.bench.results.median(measured, 'rate'));
  }
  return Math.max(...rates);
}

export async function measureLatency(pool: ServerPool, network: Network): Promise<void> {
  const { results, options, chosen } = pool.bench;
  for (const image of chosen(IMAGE_KINDS, takesPhotos(network) ? [] : ['png', 'vga'])) {
    const bodies = await pool.bench.bodies(image);
    const offered = Math.round(OFFERED_SHARE * (await fastestPeerRate(pool, network, image)));
    const caseOf = ({ server, precision, tuning }: Contender): Case => ({
      part: 'latency',
      network,
      image,
      server,
      precision,
      tuning,
    });
    const p99 = (who: Contender): number => results.median(caseOf(who), 'p99');
    let field = chosen(SERVERS)
      .map((server) => contender(server, network, usualPrecision(server)))
      .flatMap(withLightTuning);
    // Warms the generator, whose slow start would count against the first server.
    await pool.turn(field[0], bodies, ({ url }) =>
      openLoop(url, bodies, { offered, seconds: options.seconds / 2, seed: 0 }),
    );
    for (let seed = 0; seed < options.rounds; seed++) {
      for (const who of field) {
        const load = { offered, seconds: options.seconds, seed };
        results.record(caseOf(who), await pool.turn(who, bodies, ({ url }) => openLoop(url, bodies, load)));
      }
      const best = Math.min(...field.filter(({ server }) => server !== US).map(p99));
      field = field.filter((who) => who.server === US || p99(who) < FAR_BEHIND * best).reverse();
    }
  }
}
