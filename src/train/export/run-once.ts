import { toOnnx } from '../../graph/to-onnx.js';
import { type Program, trace } from '../../graph/tracer.js';
import { encodeOnnx } from '../../model/onnx-proto.js';
import { type Feeds, openSession, type Results } from '../../runtime/session.js';

/** Runs a function on whole matrices, where TensorFlow.js's own backend would take minutes over a large set. */
export async function runOnce(feeds: Feeds, run: Program['run']): Promise<Results> {
  const inputs = Object.fromEntries(
    Object.entries(feeds).map(([name, { dims }]) => [name, { shape: [...dims] }]),
  );
  const session = await openSession(encodeOnnx(toOnnx(trace({ inputs, run }))), {
    device: 'cpu',
    threads: 1,
  });
  return session.run(feeds).finally(session.close);
}
