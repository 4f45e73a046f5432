// What kernels use to append nodes: traced values, and moves between their memory layouts.
import { shared } from '@tensorflow/tfjs-backend-cpu';
import { type Constant, Graph, type Node, sizeOf } from './graph.js';
import { tf } from './tf.js';

/** Stands for the free batch dimension. A prime that no real dimension is a multiple of. */
export const FREE_BATCH = 1_000_003;

/** onnxruntime's own x86 kernels for the blocked layout. Training graphs use them; exported files never do. */
export const BLOCKED_DOMAIN = 'com.microsoft.nchwc';

/**
 * `plain` is TensorFlow.js's order. The others hold an NHWC image: `planar` as NCHW, and `blocked` as
 * [N, C / block, H, W, block] under the declared shape NCHW.
 */
export type Layout = 'plain' | 'planar' | 'blocked';

export interface Value {
  name: string;
  /** As TensorFlow.js sees it, whatever the layout. */
  shape: number[];
  dtype: tf.DataType;
  layout: Layout;
}

export function plainValue(name: string, shape: number[], dtype: tf.DataType = 'float32'): Value {
  return { name, shape, dtype, layout: 'plain' };
}

export function isFree(dim: number): boolean {
  return dim > 0 && dim % FREE_BATCH === 0;
}

/** Where each element of a transposed tensor was before. */
function permutedPositions(dims: number[], perm: number[]): Constant {
  const positions = Int32Array.from(Array(sizeOf(dims)).keys());
  const data = shared.transposeImpl(
    positions,
    dims,
    'int32',
    perm,
    perm.map((axis) => dims[axis]),
  ) as Int32Array;
  return { data, dims: [data.length] };
}

export class Emitter {
  readonly graph = new Graph();

  /** `block` is the channel block of the blocked layout, or 1 for standard operators only. */
  constructor(readonly block: number) {}

  add(op: string, inputs: string[], attributes?: Node['attributes']): string {
    return this.graph.add(op, inputs, attributes);
  }

  /** Appends an operator that has both a standard and a blocked kernel. */
  addFor(layout: Layout, op: string, inputs: string[], attributes: Node['attributes'] = {}): string {
    return this.graph.addNode({
      op,
      inputs,
      attributes,
      domain: layout === 'blocked' ? BLOCKED_DOMAIN : undefined,
    })[0];
  }

  reshape(name: string, dims: number[]): string {
    const constant = this.graph.constants.get(name);
    if (constant)
      return this.graph.constant(constant.data, tf.util.inferFromImplicitShape(dims, constant.data.length));
    return this.add('Reshape', [name, this.graph.integers(dims.map((dim) => (isFree(dim) ? -1 : dim)))]);
  }

  transpose(name: string, perm: number[]): string {
    const constant = this.graph.constants.get(name);
    if (!(constant?.data instanceof Float32Array)) return this.add('Transpose', [name], { perm });
    const dims = perm.map((axis) => constant.dims[axis]);
    const data = shared.transposeImpl(constant.data, constant.dims, 'float32', perm, dims);
    return this.graph.constant(data as Float32Array, dims);
  }

  /** Views a tensor as `dims`, permutes those, and views the result as `resultDims`. */
  rearrange(name: string, dims: number[], perm: number[], resultDims: number[]): string {
    const moved = perm.filter((axis) => dims[axis] > 1);
    const inOrder = moved.every((axis, index) => index === 0 || axis > moved[index - 1]);
    if (inOrder) return this.reshape(name, resultDims);
    const movesBlocks =
      this.block > 1 && dims.at(-1) === this.block && perm.at(-1) === dims.length - 1 && !dims.some(isFree);
    if (!movesBlocks || this.graph.constants.has(name))
      return this.reshape(this.transpose(this.reshape(name, dims), perm), resultDims);
    // Gather moves a block several times faster than Transpose does.
    const order = this.graph.sharedConstant(`order ${dims} ${perm}`, () =>
      permutedPositions(dims.with(-1, 1), perm),
    );
    return this.reshape(this.add('Gather', [this.reshape(name, [-1, this.block]), order]), resultDims);
  }

  slice(name: string, axes: number[], starts: number[], ends: number[], steps = axes.map(() => 1)): string {
    return this.add('Slice', [
      name,
      ...[starts, ends, axes, steps].map((values) => this.graph.integers(values)),
    ]);
  }

  /** Pads with zeros. A negative amount crops. */
  pad(name: string, before: number[], after: number[]): string {
    const amounts = [...before, ...after];
    return amounts.some(Boolean) ? this.add('Pad', [name, this.graph.integers(amounts)]) : name;
  }

  filled(value: number, dims: number[]): string {
    return this.graph.constant(new Float32Array(sizeOf(dims)).fill(value), dims);
  }

  /** The layout in which convolutions want an image with this many channels. */
  imageLayout(channels: number): Layout {
    return this.block > 1 && channels % this.block === 0 ? 'blocked' : 'planar';
  }

  /** The name of `value` in the given layout. */
  as(layout: Layout, value: Value): string {
    if (value.layout === layout) return value.name;
    const [n, h, w, c] = value.shape;
    const { block } = this;
    if (layout === 'blocked') {
      return this.rearrange(
        this.as('plain', value),
        [n, h * w, c / block, block],
        [0, 2, 1, 3],
        [n, c, h, w],
      );
    }
    if (layout === 'planar') return this.transpose(this.as('plain', value), [0, 3, 1, 2]);
    if (value.layout === 'planar') return this.transpose(value.name, [0, 2, 3, 1]);
    return this.rearrange(value.name, [n, c / block, h * w, block], [0, 2, 1, 3], value.shape);
  }

  plain(value: Value): string {
    return this.as('plain', value);
  }
}

/**
 * Appends the nodes for one TensorFlow.js kernel. Inputs come by name, or by index for a kernel that takes
 * a list. Each kernel declares the attributes it reads.
 */
export type Kernel = (emit: Emitter, inputs: Record<string, Value>, attributes: never) => Value | Value[];
