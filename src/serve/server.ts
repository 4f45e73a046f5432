// The supervisor. It owns the port and the budgets, and leaves HTTP and the models to one process a core.
import { once } from 'node:events';
import { type AddressInfo, createServer, isIPv6, type Server } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf, UserError } from '../errors.js';
import { usableCpus } from '../runtime/cpus.js';
import { findModels } from './find-models.js';
import { createLog } from './log.js';
import type { WorkerReport } from './messages.js';
import { resolveSettings, type ServerOptions, type Settings } from './settings.js';
import { createWorkerPool, type WorkerPool } from './worker-pool.js';

export interface RunningServer {
  /** Where it listens, with the base path and no closing slash. */
  url: string;
  /** Goes unready, serves for `delay` more seconds (default `shutdownDelay`), finishes its requests and stops. */
  close(delay?: number): Promise<void>;
  /** Resolves once the server has stopped. Rejects if that was because a dead worker could not be replaced. */
  closed: Promise<void>;
}

/** Each worker holds its own CUDA context and copies of the models on the card. */
const CUDA_WORKERS = 4;
/** With the default delay, this stays inside the 30 s that Kubernetes allows. */
const GRACE_MS = 20_000;
/** Node's default of 511 drops connections when a gateway opens its pool all at once. */
const BACKLOG = 4096;

async function listen(listener: Server, { host, port, basePath }: Settings): Promise<string> {
  try {
    await once(listener.listen({ host, port, backlog: BACKLOG }), 'listening');
  } catch (cause) {
    throw new UserError(`Cannot listen on ${host} port ${port}: ${messageOf(cause)}`, { cause });
  }
  return `http://${isIPv6(host) ? `[${host}]` : host}:${(listener.address() as AddressInfo).port}${basePath}`;
}

/** The first few workers find out the device, which decides whether more should follow. */
async function fillPool(pool: WorkerPool, { workers }: Settings): Promise<WorkerReport[]> {
  if (workers) return pool.add(workers);
  const first = await pool.add(Math.min(usableCpus(), CUDA_WORKERS));
  if (first[0].models.some((model) => model.device === 'cuda')) return first;
  return [...first, ...(await pool.add(usableCpus() - first.length))];
}

function logReports(log: Logger, reports: WorkerReport[]): void {
  for (const note of new Set(reports.flatMap((report) => report.notes))) log.info(note);
  const models = reports.flatMap((report) => report.models);
  const distinct = new Map(models.map((model) => [JSON.stringify(model), model]));
  for (const { name, ...facts } of distinct.values()) log.info({ model: name, ...facts }, 'model loaded');
}

/** Resolves once every worker has loaded and self-tested the models. It installs no signal handler. */
export async function startServer(options: ServerOptions = {}): Promise<RunningServer> {
  const settings = resolveSettings(options);
  const found = findModels(settings.models, settings.defaultModel);
  const log = createLog(settings);
  const listener = createServer({ pauseOnConnect: true });
  const url = await listen(listener, settings);

  let requestStop: (failure?: unknown) => void = () => {};
  const plan = { settings, found, workers: settings.workers ?? usableCpus() };
  const pool = createWorkerPool(plan, log, (error) => requestStop(error));
  listener
    .on('connection', pool.accept)
    .on('error', (error) => log.error(error, 'cannot accept a connection'));
  const closed = new Promise<unknown>((resolve) => {
    requestStop = resolve;
  }).then(async (failure) => {
    listener.close();
    await pool.stop(GRACE_MS);
    if (failure) throw failure;
    log.info('stopped');
  });

  try {
    const reports = await fillPool(pool, settings);
    logReports(log, reports);
    log.info({ url, workers: reports.length, defaultModel: found.defaultModel }, `listening on ${url}`);
  } catch (error) {
    requestStop(error);
    await closed;
  }
  return {
    url,
    closed,
    close(delay = settings.shutdownDelay) {
      log.info({ delay }, 'shutting down');
      pool.drain();
      // The listener keeps the process alive until then.
      sleep(delay * 1000, undefined, { ref: false }).then(() => requestStop());
      return closed;
    },
  };
}
