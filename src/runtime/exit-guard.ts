// `process.exit` and uncaught errors stop every thread, and stopping one inside onnxruntime aborts the process.
// So an exiting process first waits for the calls in progress, and lets no other begin.

const IDLE = 0;
const BUSY = 1;
const EXITING = 2;
const LONGEST_WAIT_MS = 10_000;

/** Shared by a thread and its owner. */
export type ExitGuard = Int32Array;

const guards = new Set<ExitGuard>();

function holdThreads(): void {
  for (const guard of guards) Atomics.or(guard, 0, EXITING);
  for (const guard of guards) Atomics.wait(guard, 0, EXITING | BUSY, LONGEST_WAIT_MS);
}

export function createExitGuard(): ExitGuard {
  const guard = new Int32Array(new SharedArrayBuffer(4));
  if (guards.size === 0) process.on('exit', holdThreads);
  guards.add(guard);
  return guard;
}

/** For when the thread has ended. */
export function dropExitGuard(guard: ExitGuard): void {
  guards.delete(guard);
  if (guards.size === 0) process.off('exit', holdThreads);
}

/** Runs on the thread, around each use of onnxruntime. */
export async function guarded<T>(guard: ExitGuard, call: () => Promise<T>): Promise<T> {
  if (Atomics.compareExchange(guard, 0, IDLE, BUSY) !== IDLE) throw new Error('the process is exiting');
  try {
    return await call();
  } finally {
    Atomics.and(guard, 0, ~BUSY);
    Atomics.notify(guard, 0);
  }
}
