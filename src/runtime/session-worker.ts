// The thread behind session-thread.ts.
import { on } from 'node:events';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../errors.js';
import { guarded } from './exit-guard.js';
import { type Feeds, openSession, type Results, type Session } from './session.js';
import type { SessionReply, SessionRequest } from './session-thread.js';

const port = parentPort as MessagePort;
const privateCopies = new Map<string, Feeds[string]['data']>();
let session: Session | undefined;

function unshare(feeds: Feeds): Feeds {
  for (const [name, feed] of Object.entries(feeds)) {
    if (!(feed.data.buffer instanceof SharedArrayBuffer)) continue;
    const copy = privateCopies.get(name);
    if (copy?.length === feed.data.length) copy.set(feed.data);
    else privateCopies.set(name, feed.data.slice());
    feed.data = privateCopies.get(name) as Feeds[string]['data'];
  }
  return feeds;
}

for await (const [request] of on(port, 'message') as AsyncIterable<[SessionRequest]>) {
  if ('close' in request) break;
  try {
    let results: Results = {};
    await guarded(workerData, async () => {
      if ('open' in request) session = await openSession(request.open, request.options);
      else results = await (session as Session).run(unshare(request.feeds), request.outputs);
    });
    const buffers = Object.values(results).map((data) => data.buffer as ArrayBuffer);
    port.postMessage({ results } satisfies SessionReply, buffers);
  } catch (error) {
    port.postMessage({ error: messageOf(error) } satisfies SessionReply);
  }
}
await guarded(workerData, async () => session?.close());
port.close();
