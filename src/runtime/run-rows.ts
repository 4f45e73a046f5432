import { usableCpus } from './cpus.js';
import type { Feeds, Results, Session } from './session.js';

/** Runs `items` in batches, enough at a time to fill every core, and joins each output's rows in order. */
export async function runRows<T>(
  items: readonly T[],
  batchSize: number,
  runBatch: (batch: T[]) => Promise<Results>,
): Promise<Results> {
  const joined: Results = {};
  let next = 0;
  const work = async (): Promise<void> => {
    while (next < items.length) {
      const first = next;
      next += batchSize;
      const batch = items.slice(first, next);
      for (const [name, rows] of Object.entries(await runBatch(batch))) {
        const width = rows.length / batch.length;
        joined[name] ??= new Float32Array(items.length * width);
        joined[name].set(rows, first * width);
      }
    }
  };
  await Promise.all(Array.from({ length: 2 * usableCpus() }, work));
  return joined;
}

/** As `runRows`, but every batch has one size, as a graph of fixed shape and a GPU need. The last is filled with repeats. */
export function runEvenly<T>(
  session: Session,
  items: readonly T[],
  size: number,
  feeds: (batch: T[]) => Feeds,
): Promise<Results> {
  return runRows(items, size, async (batch) => {
    const results = await session.run(
      feeds(Array.from({ length: size }, (_, row) => batch[row % batch.length])),
    );
    return Object.fromEntries(
      Object.entries(results).map(([name, rows]) => [
        name,
        rows.subarray(0, (rows.length / size) * batch.length),
      ]),
    );
  });
}
