import { Semaphore } from 'async-mutex';
import { usableCpus } from '../runtime/cpus.js';

// Node's thread pool has four threads by default, and more decodes than that would only hold memory.
const SLOTS = Math.min(usableCpus(), 4);
const semaphore = new Semaphore(SLOTS);

/** Runs work that leaves the event loop, a bounded number at a time. */
export function inSlot<T>(work: () => Promise<T>): Promise<T> {
  return semaphore.runExclusive(work);
}

/** Runs work while nothing else is in a slot. */
export function alone<T>(work: () => Promise<T>): Promise<T> {
  return semaphore.runExclusive(work, SLOTS);
}
