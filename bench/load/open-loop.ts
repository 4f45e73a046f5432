// Requests arrive at random times, whatever the server does. Each is timed from when it was due, so a stall
// counts against every request that it holds up.
import { readFileSync } from 'node:fs';
import { Agent } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { createRandom } from '#dist/random.js';
import type { Bodies } from '../setup/images.js';
import { quantile } from '../statistics.js';
import { post, TIMEOUT_SECONDS } from './post.js';

const CONNECTIONS = 64;

/** Latencies are in ms. One seed gives every server the same arrivals. */
export async function openLoop(
  url: string,
  { paths }: Bodies,
  { offered, seconds, seed }: Record<'offered' | 'seconds' | 'seed', number>,
): Promise<Record<'offered' | 'p50' | 'p99' | 'sent' | 'refused' | 'unanswered', number>> {
  const images = paths.map((path) => readFileSync(path));
  // Taking connections in turn spreads the requests over a server's workers, as a gateway would.
  const agent = new Agent({ keepAlive: true, maxSockets: CONNECTIONS, scheduling: 'fifo' });
  await Promise.all(images.slice(0, CONNECTIONS / 4).map((image) => post(url, image, agent)));

  const random = createRandom(seed);
  const timed = async (image: Buffer, due: number): Promise<{ status: number; latency: number }> => {
    const { status } = await post(url, image, agent);
    return { status, latency: performance.now() - due };
  };
  const pending: ReturnType<typeof timed>[] = [];
  for (let due = performance.now(); pending.length < offered * seconds; ) {
    due -= (1000 * Math.log(1 - random())) / offered;
    while (performance.now() < due) await sleep(due - performance.now());
    pending.push(timed(images[pending.length % images.length], due));
  }
  const replies = await Promise.all(pending);
  agent.destroy();
  // A quick refusal must not look like a quick answer.
  const latencies = replies.map(({ status, latency }) => (status === 200 ? latency : 1000 * TIMEOUT_SECONDS));
  return {
    offered,
    p50: quantile(latencies, 0.5),
    p99: quantile(latencies, 0.99),
    sent: replies.length,
    refused: replies.filter(({ status }) => status >= 300).length,
    unanswered: replies.filter(({ status }) => status === 0).length,
  };
}
