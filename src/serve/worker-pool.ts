// The worker processes: connections go to them in turn, and one that dies is replaced.
import type { Socket } from 'node:net';
import type { Logger } from 'pino';
import type { WorkerPlan, WorkerReport } from './messages.js';
import { supervisorBudgets } from './shared-budgets.js';
import { startWorker, type WorkerProcess } from './worker-process.js';

export interface WorkerPool {
  /** Starts workers, and resolves once all of them serve. */
  add(count: number): Promise<WorkerReport[]>;
  /** A connection waits here while no worker is ready. */
  accept(socket: Socket): void;
  /** Makes the workers unready. They go on serving. */
  drain(): void;
  /** Lets the workers finish their requests for at most this long, and resolves when all have gone. */
  stop(graceMs: number): Promise<void>;
}

/** `fail` hears of a replacement that could not start. */
export function createWorkerPool(plan: WorkerPlan, log: Logger, fail: (error: unknown) => void): WorkerPool {
  const budgets = supervisorBudgets(plan.settings);
  const alive = new Set<WorkerProcess>();
  let serving: WorkerProcess[] = [];
  const waiting: Socket[] = [];
  let turn = 0;
  let draining = false;
  let stopping = false;

  function accept(socket: Socket): void {
    if (stopping) socket.destroy();
    else if (serving.length === 0) waiting.push(socket);
    else serving[turn++ % serving.length].accept(socket);
  }

  async function addOne(): Promise<WorkerReport> {
    const worker = startWorker(plan, budgets);
    alive.add(worker);
    worker.ended.then(({ cause, unserved }) => {
      const wasServing = serving.includes(worker);
      alive.delete(worker);
      serving = serving.filter((other) => other !== worker);
      unserved.forEach(accept);
      if (!wasServing || stopping) return;
      log.error({ worker: worker.pid, cause }, 'a worker died; replacing it');
      addOne().catch((error) => stopping || fail(error));
    });
    const report = await worker.ready;
    log.info({ worker: worker.pid }, 'worker ready');
    if (draining) worker.tell('drain');
    serving.push(worker);
    waiting.splice(0).forEach(accept);
    return report;
  }

  function drain(): void {
    draining = true;
    for (const worker of serving) worker.tell('drain');
  }

  return {
    add: (count) => Promise.all(Array.from({ length: count }, addOne)),
    accept,
    drain,
    async stop(graceMs) {
      drain();
      stopping = true;
      waiting.splice(0).forEach(accept);
      for (const worker of alive) {
        if (serving.includes(worker)) worker.tell('stop');
        else worker.kill();
      }
      const deadline = setTimeout(() => {
        log.warn('cutting off the requests that are still unfinished');
        for (const worker of alive) worker.kill();
      }, graceMs);
      await Promise.all([...alive].map((worker) => worker.ended));
      clearTimeout(deadline);
    },
  };
}
