import type { Session, SessionOptions } from './session.js';
import { openSessionThread } from './session-thread.js';

/** One Session over several threads, for runs of equal size that are started together. */
export async function openSessionPool(
  model: Uint8Array,
  size: number,
  options: SessionOptions,
): Promise<Session> {
  const opened = await Promise.allSettled(
    Array.from({ length: size }, () => openSessionThread(model, options)),
  );
  const members = opened.flatMap((result) =>
    result.status === 'fulfilled' ? { session: result.value, runs: 0 } : [],
  );
  const close = async (): Promise<void> => {
    await Promise.all(members.map(({ session }) => session.close()));
  };
  const failure = opened.find((result) => result.status === 'rejected');
  if (failure) {
    await close();
    throw failure.reason;
  }
  return {
    run(feeds, outputs) {
      const member = members.reduce((idlest, other) => (other.runs < idlest.runs ? other : idlest));
      member.runs++;
      return member.session.run(feeds, outputs).finally(() => member.runs--);
    },
    close,
  };
}
