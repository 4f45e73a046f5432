// Keeps servers up between their turns. They wait suspended, because some poll their queues when idle.
import type { Bench } from '../bench.js';
import { checkReplies } from '../load/check.js';
import { closedLoop } from '../load/closed-loop.js';
import type { Bodies } from '../setup/images.js';
import type { Contender } from './contenders.js';
import { launch, type Server } from './launch.js';

export class ServerPool {
  readonly #servers = new Map<string, { server: Server; warmed: Set<Bodies> }>();

  constructor(readonly bench: Bench) {}

  /** Runs `load` on a server that is warm for these bodies and has answered them rightly. */
  async turn<Value>(
    who: Contender,
    bodies: Bodies,
    load: (server: Server) => Promise<Value>,
  ): Promise<Value> {
    const key = JSON.stringify(who);
    const entry = this.#servers.get(key) ?? { server: await launch(this.bench, who), warmed: new Set() };
    this.#servers.set(key, entry);
    const { server, warmed } = entry;
    server.signal('SIGCONT');
    if (!warmed.has(bodies)) {
      // The first is long enough for a JIT compiler to finish.
      const seconds = this.bench.options.seconds * (warmed.size === 0 ? 1.25 : 1 / 8);
      await closedLoop(server, bodies, { connections: 8, seconds });
      await checkReplies(this.bench, who, server, bodies);
      warmed.add(bodies);
    }
    const value = await load(server);
    server.signal('SIGSTOP');
    return value;
  }

  close(): void {
    for (const { server } of this.#servers.values()) server.stop();
  }
}
