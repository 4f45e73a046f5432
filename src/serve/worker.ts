// A worker process: it loads the models, and serves the connections that the supervisor sends.
import { on } from 'node:events';
import type { Socket } from 'node:net';
import { messageOf } from '../errors.js';
import { closeAll } from '../model/runner.js';
import { createApp } from './app.js';
import { createHttpServer } from './http-server.js';
import { createLog } from './log.js';
import type { FromWorker, ToWorker, WorkerPlan } from './messages.js';
import { loadRegistry } from './registry.js';
import { createBorrower } from './shared-budgets.js';

// Terminals and service managers signal the whole group, and only the supervisor decides when to stop.
process.on('SIGINT', () => {}).on('SIGTERM', () => {});
process.on('disconnect', () => process.exit(1));

const messages = on(process, 'message') as AsyncIterableIterator<[ToWorker, Socket | undefined]>;

function send(message: FromWorker): void {
  // A send fails only when the supervisor has gone, which 'disconnect' reports.
  process.send?.(message, () => {});
}

async function serve({ settings, found, workers }: WorkerPlan): Promise<void> {
  const notes: string[] = [];
  const { device, precision } = settings;
  const registry = await loadRegistry(found, {
    device,
    precision,
    cores: 1,
    report: (note) => notes.push(note),
  });
  const budgets = createBorrower(settings, workers, send);
  let draining = false;
  const isDraining = (): boolean => draining;
  const app = createApp({ registry, budgets, settings, log: createLog(settings), isDraining });
  const server = createHttpServer(app, isDraining);
  const models = registry.models.map(({ name, version, device, precision }) => ({
    name,
    version,
    device,
    precision,
  }));
  send({ type: 'ready', report: { models, notes } });

  const stop = async (): Promise<void> => {
    await server.close();
    await closeAll(registry.models);
    process.exit(0);
  };
  for await (const [message, socket] of messages) {
    if (message.type === 'lend') budgets.handle(message);
    else if (message.type === 'drain') draining = true;
    else if (message.type === 'stop') stop();
    else if (message.type === 'connection') {
      send({ type: 'accepted' });
      if (socket) server.accept(socket);
    }
  }
}

try {
  const [{ plan }] = (await messages.next()).value;
  await serve(plan);
} catch (error) {
  send({ type: 'failed', reason: messageOf(error) });
}
