// The tables that set servers side by side. Every ratio is above 1 where oodscreen is ahead.
import type { Precision } from '#dist/model/metadata.js';
import { CONNECTIONS } from '../options.js';
import { BATCHES } from '../parts/ceiling.js';
import type { Case, Results } from '../results.js';
import { PEERS, type Peer, TUNINGS, US } from '../servers/contenders.js';
import { IMAGE_KINDS, IMAGE_TITLES } from '../setup/images.js';
import { NETWORKS, type Network } from '../setup/models.js';
import { quantile } from '../statistics.js';
import { type Cell, percent, table, times } from './markdown.js';

export const TITLES: Record<typeof US | Peer | Network, string> = {
  oodscreen: 'oodscreen',
  fastapi: 'FastAPI',
  litserve: 'LitServe',
  bentoml: 'BentoML',
  resnet20: 'ResNet-20',
  resnet34: 'ResNet-34',
  'dinov2-small': 'DINOv2 at 224 px',
  'resnet18-imagenet': 'ResNet-18 at 224 px',
};

const COMPARED = [TITLES[US], ...PEERS.map((peer) => TITLES[peer]), 'Lead over the best'];
const WORKLOADS = NETWORKS.flatMap((network) => IMAGE_KINDS.map((image) => ({ network, image })));
const SAME_FILES = [
  ['int8', 'int8'],
  ['fp32', 'fp32'],
] as const;

/** NaN if nothing was measured. */
function largest(values: number[]): number {
  return quantile(values.filter(Number.isFinite), 1);
}

function smallest(values: number[]): number {
  return quantile(values.filter(Number.isFinite), 0);
}

function compare(
  results: Results,
  wanted: Case,
  figure: 'rate' | 'p50' | 'p99',
  [ourFile, theirFile]: readonly [Precision, Precision] = ['int8', 'fp32'],
): Cell[] {
  const ours = results.median({ ...wanted, server: US, precision: ourFile }, figure);
  const best = figure === 'rate' ? largest : smallest;
  const theirs = PEERS.map((server) =>
    best(
      TUNINGS.map((tuning) => results.median({ ...wanted, server, precision: theirFile, tuning }, figure)),
    ),
  );
  return [ours, ...theirs, times(figure === 'rate' ? ours / best(theirs) : best(theirs) / ours)];
}

export function throughputTables(results: Results): string[] {
  const usual = WORKLOADS.flatMap(({ network, image }) =>
    CONNECTIONS.map((connections) => [
      ...[TITLES[network], IMAGE_TITLES[image], String(connections)],
      ...compare(results, { part: 'serving', network, image, connections }, 'rate'),
    ]),
  );
  const same = NETWORKS.flatMap((network) =>
    SAME_FILES.flatMap((files) =>
      CONNECTIONS.map((connections) => [
        ...[TITLES[network], files[0], String(connections)],
        ...compare(results, { part: 'serving', network, image: 'png', connections }, 'rate', files),
      ]),
    ),
  );
  return [
    table(
      'Requests/s: our defaults (int8), and peers on the fp32 export',
      ['Network', 'Image', 'Connections', ...COMPARED],
      usual,
    ),
    table(
      'Requests/s: 32 px PNGs, all on the same file',
      ['Network', 'File', 'Connections', ...COMPARED],
      same,
    ),
  ];
}

export function latencyTables(results: Results): string[] {
  const lone = WORKLOADS.map(({ network, image }) => [
    ...[TITLES[network], IMAGE_TITLES[image]],
    ...compare(results, { part: 'serving', network, image, connections: 1 }, 'p50'),
  ]);
  const tail = WORKLOADS.map(({ network, image }) => [
    ...[TITLES[network], IMAGE_TITLES[image], results.median({ part: 'latency', network, image }, 'offered')],
    ...compare(results, { part: 'latency', network, image }, 'p99'),
  ]);
  return [
    table('p50 of a lone request, ms', ['Network', 'Image', ...COMPARED], lone),
    table('p99 at an equal offered rate, ms', ['Network', 'Image', 'Requests/s', ...COMPARED], tail),
  ];
}

export function ceilingTable(results: Results): string {
  const rows = NETWORKS.flatMap((network) =>
    SAME_FILES.map(([precision]) => {
      const bare = largest(
        BATCHES.map((batch) => results.median({ part: 'ceiling', network, precision, batch }, 'rate')),
      );
      const ours = { part: 'serving', network, image: 'png', server: US, precision };
      const served = largest(
        CONNECTIONS.map((connections) => results.median({ ...ours, connections }, 'rate')),
      );
      return [TITLES[network], precision, bare, served, percent(served / bare)];
    }),
  );
  return table(
    'Our share of the ceiling',
    ['Network', 'File', 'Bare images/s', 'Served 32 px PNGs/s', 'Share'],
    rows,
  );
}
