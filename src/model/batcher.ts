// Gathers the work that arrives while the runner is busy. No timer: an idle lane starts at once.
import type { ModelOutputs } from './metadata.js';
import type { Runner } from './runner.js';

/** A whole batch's outputs, and the row at which one caller's images start. */
export interface BatchRows {
  outputs: ModelOutputs;
  first: number;
}

export interface Batcher {
  /** `count` is at most the runner's batch size. */
  submit(pixels: Uint8Array, count: number): Promise<BatchRows>;
  /** Finishes what was submitted, then closes the runner. */
  close(): Promise<void>;
}

interface Job {
  pixels: Uint8Array;
  count: number;
  resolve(rows: BatchRows): void;
  reject(error: unknown): void;
}

function takeBatch(queue: Job[], batchSize: number): Job[] {
  let jobs = 1;
  for (let images = queue[0].count; jobs < queue.length; jobs++) {
    images += queue[jobs].count;
    if (images > batchSize) break;
  }
  return queue.splice(0, jobs);
}

export function createBatcher(runner: Runner): Batcher {
  const queue: Job[] = [];
  const idle = Array.from({ length: runner.lanes }, (_, lane) => lane);
  const working: Promise<void>[] = [];
  let closed: Promise<void> | undefined;

  async function work(lane: number): Promise<void> {
    while (queue.length > 0) {
      const jobs = takeBatch(queue, runner.batchSize);
      try {
        const outputs = await runner.run(jobs.map((job) => job.pixels));
        let first = 0;
        for (const job of jobs) {
          job.resolve({ outputs, first });
          first += job.count;
        }
      } catch (error) {
        for (const job of jobs) job.reject(error);
      }
    }
    idle.push(lane);
  }

  return {
    submit: (pixels, count) =>
      new Promise((resolve, reject) => {
        if (closed) throw new Error('The model is closed');
        queue.push({ pixels, count, resolve, reject });
        const lane = idle.pop();
        if (lane !== undefined) working[lane] = work(lane);
      }),
    close() {
      closed ??= Promise.all(working).then(runner.close);
      return closed;
    },
  };
}
