// A TensorFlow.js backend that records a function as an ONNX graph. Tensors that depend on an input are
// symbolic, and their kernels append nodes. All others are computed on the spot and become constants.
import { MathBackendCPU } from '@tensorflow/tfjs-backend-cpu';
import { Emitter, FREE_BATCH, isFree, type Kernel, plainValue, type Value } from './emitter.js';
import { fuseConvolutions } from './fuse.js';
import type { Graph, Port } from './graph.js';
import { convolutionKernels } from './kernels/convolution.js';
import { elementwiseKernels } from './kernels/elementwise.js';
import { poolingKernels } from './kernels/pooling.js';
import { reductionKernels } from './kernels/reduction.js';
import { shapeKernels } from './kernels/shape.js';
import { onBackend, tf } from './tf.js';
import { ONNX_TYPES } from './to-onnx.js';

export const KERNELS: Record<string, Kernel> = {
  ...elementwiseKernels,
  ...shapeKernels,
  ...reductionKernels,
  ...convolutionKernels,
  ...poolingKernels,
};

export interface InputSpec {
  /** `FREE_BATCH` leaves a dimension free. */
  shape: number[];
  /** What the graph is fed. The function always sees float32. */
  type?: Port['type'];
}

/** A function of named float32 tensors, with the shapes it will be fed. */
export interface Program {
  inputs: Record<string, InputSpec>;
  run(inputs: Record<string, tf.Tensor>): Record<string, tf.Tensor>;
}

export interface TraceOptions {
  /** The channel block of this CPU's blocked kernels. The default, 1, gives standard operators only. */
  block?: number;
  /** Inputs to store in the graph under their own names, so that they can be replaced in the file. */
  stored?: Record<string, Float32Array>;
}

const BACKEND = 'onnx-tracer';

class TracerBackend extends MathBackendCPU {
  emit = new Emitter(1);
  readonly symbols = new WeakMap<object, Value>();

  symbolic(value: Value): tf.TensorInfo {
    const info = this.makeTensorInfo(value.shape, value.dtype);
    this.symbols.set(info.dataId, value);
    return info;
  }

  traced({ dataId, shape, dtype }: tf.TensorInfo): Value {
    const symbol = this.symbols.get(dataId);
    if (symbol) return symbol;
    if (shape.some(isFree)) throw new Error('A constant cannot have the free batch dimension');
    // The CPU backend casts by relabelling, so the array's own type says nothing.
    const values = new Float32Array(this.readSync(dataId) as ArrayLike<number>);
    const constant = plainValue(this.emit.graph.constant(values, shape), shape);
    return KERNELS.Cast(this.emit, { x: constant }, { dtype } as never) as Value;
  }

  override readSync(dataId: object): tf.backend_util.BackendValues {
    if (this.symbols.has(dataId)) throw new Error('A traced tensor has no values to read');
    return super.readSync(dataId);
  }
}

const tracer = new TracerBackend();
tf.registerBackend(BACKEND, () => tracer, 0);

for (const { kernelName, kernelFunc } of tf.getKernelsForBackend('cpu')) {
  tf.registerKernel({
    kernelName,
    backendName: BACKEND,
    kernelFunc: (call) => {
      const inputs = Object.entries(call.inputs ?? {}).filter(
        (entry): entry is [string, tf.TensorInfo] => !!entry[1],
      );
      if (!inputs.some(([, { dataId }]) => tracer.symbols.has(dataId))) return kernelFunc(call);
      const kernel = KERNELS[kernelName];
      if (!kernel) throw new Error(`The ONNX tracer does not support the TensorFlow.js kernel ${kernelName}`);
      const values = Object.fromEntries(inputs.map(([name, info]) => [name, tracer.traced(info)]));
      const result = kernel(tracer.emit, values, call.attrs as never);
      return Array.isArray(result) ? result.map((value) => tracer.symbolic(value)) : tracer.symbolic(result);
    },
  });
}

function portDims(shape: number[]): Port['dims'] {
  return shape.map((dim) => (dim === FREE_BATCH ? 'N' : dim));
}

function record(program: Program, stored: Record<string, Float32Array>): void {
  const { emit } = tracer;
  const symbols = Object.entries(program.inputs).map(([name, { shape, type = 'float32' }]) => {
    if (stored[name]) emit.graph.constant(stored[name], shape, name);
    else emit.graph.inputs.push({ name, type, dims: portDims(shape) });
    const asFloat = type === 'float32' ? name : emit.add('Cast', [name], { to: ONNX_TYPES.float32 });
    return [name, tf.engine().makeTensorFromTensorInfo(tracer.symbolic(plainValue(asFloat, shape)))];
  });
  for (const [name, tensor] of Object.entries(program.run(Object.fromEntries(symbols)))) {
    const inputs = [emit.plain(tracer.traced(tf.cast(tensor, 'float32')))];
    emit.graph.nodes.push({ op: 'Identity', inputs, outputs: [name], attributes: {} });
    emit.graph.outputs.push({ name, type: 'float32', dims: portDims(tensor.shape) });
    // A function may have kept its result to carry it out of a gradient's scope.
    if (tensor.kept) tensor.dispose();
  }
}

export function trace(program: Program, { block = 1, stored = {} }: TraceOptions = {}): Graph {
  tracer.emit = new Emitter(block);
  const { graph } = tracer.emit;
  onBackend(BACKEND, () => tf.tidy(() => record(program, stored)));
  // Lets go of the graph and its weights.
  tracer.emit = new Emitter(1);
  graph.prune();
  fuseConvolutions(graph);
  return graph;
}
