// An onnxruntime session on the calling thread, which `run` blocks.
import type { InferenceSession } from 'onnxruntime-node';
import { loadOrt } from './ort.js';

export type Device = 'cpu' | 'cuda';

export interface SessionOptions {
  device: Device;
  /** Threads inside each operator. */
  threads: number;
}

/** onnxruntime-node rejects arrays over a SharedArrayBuffer. */
export type Feeds = Record<string, { data: Float32Array | Uint8Array; dims: readonly number[] }>;
export type Results = Record<string, Float32Array>;

export interface Session {
  /** Runs the graph for the named outputs, or for all of them. */
  run(feeds: Feeds, outputs?: readonly string[]): Promise<Results>;
  /** Waits for runs in progress, then frees the session. */
  close(): Promise<void>;
}

export async function openSession(model: Uint8Array, { device, threads }: SessionOptions): Promise<Session> {
  const ort = loadOrt();
  const options: InferenceSession.SessionOptions = {
    executionProviders: [device],
    intraOpNumThreads: threads,
    interOpNumThreads: 1,
    // Faults reach the caller as exceptions; the native log would print each a second time.
    logSeverityLevel: 4,
    extra: { session: { intra_op: { allow_spinning: '0' } } },
  };
  const session = await ort.InferenceSession.create(model, options);
  return {
    async run(feeds, outputs = session.outputNames) {
      const tensors = Object.entries(feeds).map(([name, { data, dims }]) => [
        name,
        new ort.Tensor(data, dims),
      ]);
      const results = await session.run(Object.fromEntries(tensors), outputs);
      return Object.fromEntries(outputs.map((name) => [name, results[name].data as Float32Array]));
    },
    close: () => session.release(),
  };
}
