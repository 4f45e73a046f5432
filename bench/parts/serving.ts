// Requests a second, and the latency of a lone request.
import { closedLoop } from '../load/closed-loop.js';
import { CONNECTIONS, SERVERS } from '../options.js';
import type { Case } from '../results.js';
import { type Contender, contender, US, usualPrecision, withLightTuning } from '../servers/contenders.js';
import type { ServerPool } from '../servers/pool.js';
import { IMAGE_KINDS, type ImageKind } from '../setup/images.js';
import { type Network, takesPhotos } from '../setup/models.js';

/** A peer with less than this share of the fastest one's rate is not run again. */
const CLOSE_SHARE = 0.75;

export function servingCase(
  { server, network, precision, tuning }: Contender,
  image: ImageKind,
  connections: number,
): Case {
  return { part: 'serving', network, image, connections, server, precision, tuning };
}

export async function runServing(
  pool: ServerPool,
  who: Contender,
  image: ImageKind,
  connections: number,
): Promise<void> {
  const { results, options } = pool.bench;
  const bodies = await pool.bench.bodies(image);
  // One connection has no queue to fill and empty.
  const load = { connections, seconds: options.seconds / (connections === 1 ? 2 : 1) };
  const figures = await pool.turn(who, bodies, (server) => closedLoop(server, bodies, load));
  results.record(servingCase(who, image, connections), figures);
}

async function measureCase(
  pool: ServerPool,
  network: Network,
  image: ImageKind,
  connections: number,
): Promise<void> {
  const { results, options, chosen } = pool.bench;
  let field = chosen(SERVERS).flatMap((server) =>
    (image === 'png' ? (['int8', 'fp32'] as const) : [usualPrecision(server)]).map((precision) =>
      contender(server, network, precision),
    ),
  );
  if (connections === 1) field = field.flatMap(withLightTuning);
  const rate = (who: Contender): number => results.median(servingCase(who, image, connections), 'rate');
  const isClose = (who: Contender): boolean =>
    field
      .filter(({ server, precision }) => server !== US && precision === who.precision)
      .every((rival) => rate(who) >= CLOSE_SHARE * rate(rival));
  // A queue of 256 takes seconds to empty unless requests are cheap, so that one run is already long.
  const slowQueue = connections === 256 && (image !== 'png' || network === 'resnet34');
  for (let round = 0; round < (slowQueue ? 1 : options.rounds); round++) {
    for (const who of field) await runServing(pool, who, image, connections);
    field = field.filter((who) => who.server === US || isClose(who)).reverse();
  }
}

export async function measureServing(pool: ServerPool, network: Network): Promise<void> {
  const photos = takesPhotos(network);
  for (const image of pool.bench.chosen(IMAGE_KINDS, photos ? ['vga'] : undefined)) {
    for (const connections of pool.bench.chosen(CONNECTIONS, photos ? [32] : undefined))
      await measureCase(pool, network, image, connections);
  }
}
