// Kernels that move values without changing them.
import { type Kernel, plainValue } from '../emitter.js';
import { sizeOf } from '../graph.js';
import { tf } from '../tf.js';

const { parseAxisParam } = tf.util;

export const shapeKernels: Record<string, Kernel> = {
  Reshape: (emit, { x }, attributes: tf.ReshapeAttrs) => {
    const shape = tf.util.inferFromImplicitShape(attributes.shape, sizeOf(x.shape));
    return tf.util.arraysEqual(shape, x.shape)
      ? x
      : plainValue(emit.reshape(emit.plain(x), shape), shape, x.dtype);
  },
  Transpose: (emit, { x }, { perm }: tf.TransposeAttrs) =>
    plainValue(
      emit.transpose(emit.plain(x), perm),
      perm.map((axis) => x.shape[axis]),
      x.dtype,
    ),
  Concat: (emit, inputs, attributes: tf.ConcatAttrs) => {
    const parts = Object.values(inputs);
    const [axis] = parseAxisParam(attributes.axis, parts[0].shape);
    const shape = tf.backend_util.computeOutShape(
      parts.map((part) => part.shape),
      axis,
    );
    return plainValue(
      emit.add(
        'Concat',
        parts.map((part) => emit.plain(part)),
        { axis },
      ),
      shape,
      parts[0].dtype,
    );
  },
  SplitV: (emit, { x }, attributes: tf.SplitVAttrs) => {
    const [axis] = parseAxisParam(attributes.axis, x.shape);
    const sizes = tf.backend_util.prepareSplitSize({ ...x, dataId: x }, attributes.numOrSizeSplits, axis);
    const inputs = [emit.plain(x), emit.graph.integers(sizes)];
    return emit.graph
      .addNode({ op: 'Split', inputs, attributes: { axis } }, sizes.length)
      .map((name, index) => plainValue(name, x.shape.with(axis, sizes[index]), x.dtype));
  },
  Slice: (emit, { x }, { begin, size }: tf.SliceAttrs) => {
    const [starts, shape] = tf.slice_util.parseSliceParams({ ...x, dataId: x }, begin, size);
    // Whole axes go unnamed, which leaves the batch dimension free.
    const axes = [...shape.keys()].filter((axis) => shape[axis] !== x.shape[axis]);
    if (axes.length === 0) return x;
    const ends = axes.map((axis) => starts[axis] + shape[axis]);
    return plainValue(
      emit.slice(
        emit.plain(x),
        axes,
        axes.map((axis) => starts[axis]),
        ends,
      ),
      shape,
      x.dtype,
    );
  },
  PadV2: (emit, { x }, { paddings, constantValue }: tf.PadV2Attrs) => {
    const amounts = emit.graph.integers([0, 1].flatMap((side) => paddings.map((pair) => pair[side])));
    const name = emit.add('Pad', [emit.plain(x), amounts, emit.graph.scalar(constantValue)]);
    return plainValue(
      name,
      x.shape.map((dim, axis) => paddings[axis][0] + dim + paddings[axis][1]),
    );
  },
  Reverse: (emit, { x }, { dims }: tf.ReverseAttrs) => {
    const axes = parseAxisParam(dims, x.shape);
    const backwards = axes.map(() => -1);
    const ends = axes.map((axis) => -x.shape[axis] - 1);
    return plainValue(emit.slice(emit.plain(x), axes, backwards, ends, backwards), x.shape, x.dtype);
  },
  Tile: (emit, { x }, { reps }: tf.TileAttrs) => {
    const shape = x.shape.map((dim, axis) => dim * reps[axis]);
    return plainValue(emit.add('Tile', [emit.plain(x), emit.graph.integers(reps)]), shape, x.dtype);
  },
};
