// The supervisor's handle on one worker process.
import { fork } from 'node:child_process';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { UserError } from '../errors.js';
import type { FromWorker, ToWorker, WorkerPlan, WorkerReport } from './messages.js';
import { type Budgets, createLender } from './shared-budgets.js';

export interface WorkerProcess {
  pid: number | undefined;
  /** Rejects if the worker ends before its models are loaded. */
  ready: Promise<WorkerReport>;
  /** `unserved` are the connections that never reached the worker. */
  ended: Promise<{ cause: string; unserved: Socket[] }>;
  accept(socket: Socket): void;
  tell(type: 'drain' | 'stop'): void;
  kill(): void;
}

const NODE_FLAGS = [
  // V8 would let the young generation grow to 48 MB a worker.
  '--max-semi-space-size=4',
  // With a heap this small, uploads alone would start a full collection every few photos.
  '--no-incremental-marking',
];
/** glibc would keep a heap for each decoding thread. */
const ENVIRONMENT = { MALLOC_ARENA_MAX: '2' };

export function startWorker(plan: WorkerPlan, budgets: Budgets): WorkerProcess {
  const child = fork(createRequire(import.meta.url).resolve('#dist/serve/worker.js'), {
    execArgv: NODE_FLAGS,
    env: { ...ENVIRONMENT, ...process.env },
  });
  // A send fails only when the worker has gone, which `ended` reports.
  const send = (message: ToWorker, socket?: Socket): void => {
    child.send(message, socket, { keepOpen: true }, () => {});
  };
  const kill = (): void => void child.kill('SIGKILL');
  const lender = createLender(budgets, send);
  // Our copy of a socket stays open until the worker has its own, so that another can take it after a crash.
  const unserved: Socket[] = [];

  const ended: WorkerProcess['ended'] = new Promise((resolve) => {
    const end = (cause: string): void => {
      lender.close();
      resolve({ cause, unserved });
    };
    child.on('error', (error) => end(error.message));
    child.on('close', (code, signal) => end(signal ?? `exit status ${code}`));
  });
  const ready = new Promise<WorkerReport>((resolve, reject) => {
    ended.then(({ cause }) => reject(new UserError(`A worker ended (${cause}) while it loaded the models`)));
    child.on('message', (message: FromWorker) => {
      if (message.type === 'accepted') unserved.shift()?.destroy();
      else if (message.type === 'ready') resolve(message.report);
      else if (message.type === 'failed') reject(new UserError(message.reason));
      else lender.handle(message);
    });
  });

  send({ type: 'start', plan });
  return {
    pid: child.pid,
    ready,
    ended,
    accept(socket) {
      unserved.push(socket);
      send({ type: 'connection' }, socket);
    },
    tell: (type) => send({ type }),
    kill,
  };
}
