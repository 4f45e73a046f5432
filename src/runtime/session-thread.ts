// A Session on a worker thread, so that the caller's event loop stays live while the model runs.
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { requireCudaProvider } from './cuda.js';
import { createExitGuard, dropExitGuard } from './exit-guard.js';
import './ort.js';
import type { Feeds, Results, Session, SessionOptions } from './session.js';

export type SessionRequest =
  | { open: Uint8Array; options: SessionOptions }
  | { feeds: Feeds; outputs?: readonly string[] }
  | { close: true };

export type SessionReply = { results: Results } | { error: string };

/** Feeds are copied to the thread unless they lie in shared memory, which must not change during the run. */
export async function openSessionThread(model: Uint8Array, options: SessionOptions): Promise<Session> {
  if (options.device === 'cuda') requireCudaProvider();
  const guard = createExitGuard();
  // The caller's flags, such as --input-type, can be ones that a thread refuses.
  const worker = new Worker(createRequire(import.meta.url).resolve('#dist/runtime/session-worker.js'), {
    execArgv: [],
    workerData: guard,
  });
  worker.on('exit', () => dropExitGuard(guard));
  // The thread answers in order.
  const waiting: ((reply: SessionReply) => void)[] = [];
  let ended: string | undefined;
  const end = (reason: string): void => {
    ended ??= reason;
    for (const answer of waiting.splice(0)) answer({ error: ended });
  };
  let closing = false;
  worker.on('message', (reply: SessionReply) => {
    waiting.shift()?.(reply);
    // An idle session does not keep the process alive.
    if (waiting.length === 0 && !closing) worker.unref();
  });
  worker.on('error', (error) => end(error.message));
  const exited = new Promise<void>((resolve) =>
    worker.on('exit', () => resolve(end('the session is closed'))),
  );

  const ask = (request: SessionRequest): Promise<Results> =>
    new Promise((resolve, reject) => {
      if (ended) return reject(new Error(ended));
      waiting.push((reply) => ('error' in reply ? reject(new Error(reply.error)) : resolve(reply.results)));
      worker.ref();
      worker.postMessage(request);
    });
  // The thread ends by itself: terminating it in mid-run would abort the process.
  const close = (): Promise<void> => {
    closing = true;
    worker.ref();
    worker.postMessage({ close: true } satisfies SessionRequest);
    return exited;
  };

  try {
    await ask({ open: model, options });
  } catch (error) {
    await close();
    throw error;
  }
  return { run: (feeds, outputs) => ask({ feeds, outputs }), close };
}
