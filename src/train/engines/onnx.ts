// Traces a function once and runs the graph on onnxruntime.
import { channelBlock } from '../../graph/channel-block.js';
import { tf } from '../../graph/tf.js';
import { toOnnx } from '../../graph/to-onnx.js';
import { type Program, trace } from '../../graph/tracer.js';
import { encodeOnnx } from '../../model/onnx-proto.js';
import { usableCpus } from '../../runtime/cpus.js';
import type { Device } from '../../runtime/session.js';
import { openSessionPool } from '../../runtime/session-pool.js';
import type { Engine } from './engine.js';

const PROBE: Program = { inputs: { x: { shape: [1] } }, run: ({ x }) => ({ y: tf.neg(x) }) };

export async function openOnnxEngine(device: Device): Promise<Engine> {
  const block = device === 'cpu' ? await channelBlock() : 1;
  const cpus = device === 'cpu' ? usableCpus() : 1;
  const compile: Engine['compile'] = (program, concurrency) => {
    // Whole runs on single threads scale where threads inside an operator do not, so those get only spare cores.
    const sessions = Math.ceil(concurrency / Math.max(Math.floor(concurrency / cpus), 1));
    const model = encodeOnnx(toOnnx(trace(program, { block })));
    return openSessionPool(model, sessions, { device, threads: Math.ceil(cpus / sessions) });
  };
  // A missing provider should show now, and not once the images are loaded.
  if (device === 'cuda') await (await compile(PROBE, 1)).close();
  return { device, compile };
}
