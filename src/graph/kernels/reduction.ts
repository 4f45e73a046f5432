// Kernels that combine values along axes.
import { type Emitter, type Kernel, plainValue, type Value } from '../emitter.js';
import { tf } from '../tf.js';

type Reduction = 'ReduceSum' | 'ReduceMean' | 'ReduceMax' | 'ReduceMin';

function reduce(emit: Emitter, op: Reduction, name: string, axes: number[], keepdims: number): string {
  // In opset 17 only ReduceSum takes its axes as an input.
  if (op === 'ReduceSum') return emit.add(op, [name, emit.graph.integers(axes)], { keepdims });
  return emit.add(op, [name], { axes, keepdims });
}

/** A sum or mean over each whole picture, and perhaps the batch, which pooling does with no change of layout. */
function reducePictures(emit: Emitter, op: Reduction, x: Value, overBatch: boolean): string {
  const [n, h, w, c] = x.shape;
  const means = emit.reshape(emit.addFor(x.layout, 'GlobalAveragePool', [x.name]), [n, c]);
  const reduced = overBatch ? reduce(emit, op, means, [0], 0) : means;
  return op === 'ReduceSum' ? emit.add('Mul', [reduced, emit.graph.scalar(h * w)]) : reduced;
}

function reduction(op: Reduction): Kernel {
  return (emit, { x }, attributes: tf.SumAttrs & tf.MaxAttrs) => {
    const axes = tf.util.parseAxisParam(attributes.axis ?? attributes.reductionIndices, x.shape).toSorted();
    if (axes.length === 0) return x;
    const shape = x.shape.flatMap((dim, axis) =>
      !axes.includes(axis) ? [dim] : attributes.keepDims ? [1] : [],
    );
    const pools = x.layout !== 'plain' && (op === 'ReduceSum' || op === 'ReduceMean') && !attributes.keepDims;
    if (pools && ['1,2', '0,1,2'].includes(axes.join())) {
      return plainValue(reducePictures(emit, op, x, axes[0] === 0), shape);
    }
    return plainValue(reduce(emit, op, emit.plain(x), axes, attributes.keepDims ? 1 : 0), shape);
  };
}

function lastTwoSwapped(rank: number): number[] {
  return [...Array(rank - 2).keys(), rank - 1, rank - 2];
}

export const reductionKernels: Record<string, Kernel> = {
  Sum: reduction('ReduceSum'),
  Mean: reduction('ReduceMean'),
  Max: reduction('ReduceMax'),
  Min: reduction('ReduceMin'),
  Softmax: (emit, { logits }) =>
    plainValue(emit.add('Softmax', [emit.plain(logits)], { axis: -1 }), logits.shape),
  BatchMatMul: (emit, { a, b }, { transposeA, transposeB }: tf.BatchMatMulAttrs) => {
    const [left, right] = [a, b].map((operand, index) => {
      if (![transposeA, transposeB][index]) return plainValue(emit.plain(operand), operand.shape);
      const perm = lastTwoSwapped(operand.shape.length);
      return plainValue(
        emit.transpose(emit.plain(operand), perm),
        perm.map((axis) => operand.shape[axis]),
      );
    });
    if (left.shape.at(-1) !== right.shape.at(-2)) {
      throw new Error(`Cannot multiply matrices of shapes [${left.shape}] and [${right.shape}]`);
    }
    const batch = tf.backend_util.assertAndGetBroadcastShape(
      left.shape.slice(0, -2),
      right.shape.slice(0, -2),
    );
    const shape = [...batch, ...left.shape.slice(-2, -1), ...right.shape.slice(-1)];
    return plainValue(emit.add('MatMul', [left.name, right.name]), shape);
  },
};
