import { encodeOnnx } from '../model/onnx-proto.js';
import { openSession } from '../runtime/session.js';
import { BLOCKED_DOMAIN } from './emitter.js';
import { Graph } from './graph.js';
import { toOnnx } from './to-onnx.js';

/** The channel block of onnxruntime's blocked kernels: 16 with AVX-512, 8 on other x86 CPUs, else 1. */
export async function channelBlock(): Promise<number> {
  if (process.arch !== 'x64') return 1;
  // No API tells it, but a reordered pixel comes back padded to one block.
  const graph = new Graph();
  const dims = [1, 4, 1, 1];
  const [name] = graph.addNode({
    op: 'ReorderInput',
    domain: BLOCKED_DOMAIN,
    inputs: ['pixel'],
    attributes: {},
  });
  graph.inputs.push({ name: 'pixel', type: 'float32', dims });
  graph.outputs.push({ name, type: 'float32', dims: [1, 'block', 1, 1] });
  const session = await openSession(encodeOnnx(toOnnx(graph)), { device: 'cpu', threads: 1 });
  const results = await session.run({ pixel: { data: new Float32Array(4), dims } });
  await session.close();
  return results[name].length;
}
