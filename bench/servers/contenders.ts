// Who serves, and with which settings.
import type { Precision } from '#dist/model/metadata.js';
import { usableCpus } from '#dist/runtime/cpus.js';
import type { Network } from '../setup/models.js';

export const US = 'oodscreen';
export const PEERS = ['fastapi', 'litserve', 'bentoml'] as const;
export type Peer = (typeof PEERS)[number];

export interface PeerSettings {
  /** Processes that run the model. */
  workers: number;
  /** onnxruntime's threads in each. */
  threads: number;
  batch: number;
  /** LitServe only: how long a batch waits to fill, how many processes speak HTTP, and whether replies use ZeroMQ. */
  waitMs?: number;
  frontEnds?: number;
  fastQueue?: boolean;
}

export interface Contender {
  server: typeof US | Peer;
  network: Network;
  precision: Precision;
  tuning: Tuning;
  /** Absent for oodscreen, which runs on its defaults. */
  settings?: PeerSettings;
}

/** `busy` serves many connections fastest. `light` gives each request every core, and never makes it wait. */
export const TUNINGS = ['busy', 'light'] as const;
type Tuning = (typeof TUNINGS)[number];

const CORES = usableCpus();
const EACH_CORE = { workers: CORES, threads: 1 };
const ONE_WORKER = { workers: 1, threads: CORES, batch: 1 };
const UNBATCHED = { batch: 1, waitMs: 0, frontEnds: 1, fastQueue: true };
const BATCHED = { ...EACH_CORE, batch: 16, waitMs: 10, frontEnds: CORES, fastQueue: false };

/** The winners of `--only tune`. */
const TUNED: Record<Peer, Record<Tuning, PeerSettings>> = {
  fastapi: { busy: { ...EACH_CORE, batch: 16 }, light: ONE_WORKER },
  litserve: {
    busy: BATCHED,
    light: { ...UNBATCHED, ...ONE_WORKER },
  },
  bentoml: { busy: { ...EACH_CORE, batch: 16 }, light: ONE_WORKER },
};

const BATCHER_SWEEP = [ONE_WORKER, ...[1, 4, 16, 64].map((batch) => ({ ...EACH_CORE, batch }))];

export const SWEEPS: Record<Peer, PeerSettings[]> = {
  fastapi: BATCHER_SWEEP,
  litserve: [
    { ...UNBATCHED, ...ONE_WORKER },
    { ...UNBATCHED, ...EACH_CORE },
    { ...BATCHED, batch: 8, waitMs: 2 },
    { ...BATCHED, frontEnds: 1 },
    { ...BATCHED, fastQueue: true },
    BATCHED,
  ],
  bentoml: BATCHER_SWEEP,
};

export function contender(
  server: Contender['server'],
  network: Network,
  precision: Precision,
  tuning: Tuning = 'busy',
): Contender {
  return { server, network, precision, tuning, settings: server === US ? undefined : TUNED[server][tuning] };
}

/** oodscreen picks the int8 file by itself, and the peers are given the fp32 export. */
export function usualPrecision(server: Contender['server']): Precision {
  return server === US ? 'int8' : 'fp32';
}

/** Under light load either tuning may win, so a peer on the fp32 export enters with both. */
export function withLightTuning(who: Contender): Contender[] {
  const { server, network, precision } = who;
  return server === US || precision !== 'fp32'
    ? [who]
    : [who, contender(server, network, precision, 'light')];
}
