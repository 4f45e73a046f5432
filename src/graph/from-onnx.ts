// Reads an exported graph back as a TensorFlow.js function, so that it can be differentiated.
// It knows the operators that the tracer emits for a network's forward pass, and no others.
import { UserError } from '../errors.js';
import type { OnnxModel, OnnxNode, OnnxTensor } from '../model/onnx-proto.js';
import { tf } from './tf.js';

type OnnxGraph = NonNullable<OnnxModel['graph']>;

/** With `channelsLast`, an image that ONNX sees as NCHW is held as NHWC, so that layers need no transposes. */
interface Value {
  tensor: tf.Tensor;
  channelsLast?: boolean;
}

interface Call {
  inputs: number;
  value(input: number): Value;
  /** As ONNX sees it. */
  plain(input: number): tf.Tensor;
  /** NCHW as NHWC, after the rank is brought up to four as broadcasting would. */
  image(input: number): tf.Tensor4D;
  integers(input: number): number[];
  attribute(name: string): number[];
}

type Operator = (call: Call) => Value | tf.Tensor | tf.Tensor[];

export function floatsOf({ rawData }: OnnxTensor): Float32Array {
  // Copied, because the file's bytes need not be aligned.
  return new Float32Array(new Uint8Array(rawData).buffer);
}

function unary(op: (x: tf.Tensor) => tf.Tensor): Operator {
  return ({ value }) => ({ ...value(0), tensor: op(value(0).tensor) });
}

function binary(op: (a: tf.Tensor, b: tf.Tensor) => tf.Tensor): Operator {
  return ({ value, plain, image }) =>
    value(0).channelsLast || value(1).channelsLast
      ? { tensor: op(image(0), image(1)), channelsLast: true }
      : op(plain(0), plain(1));
}

function reduction(op: typeof tf.sum): Operator {
  return ({ inputs, plain, integers, attribute }) =>
    op(plain(0), inputs > 1 ? integers(1) : attribute('axes'), attribute('keepdims')[0] === 1);
}

function pair(call: Call, name: string): [number, number] {
  return call.attribute(name) as [number, number];
}

function padding(call: Call): tf.backend_util.ExplicitPadding {
  const [top, left, bottom, right] = call.attribute('pads');
  return [
    [0, 0],
    [top, bottom],
    [left, right],
    [0, 0],
  ];
}

function slice({ plain, integers }: Call): tf.Tensor {
  const [starts, ends, axes, steps] = [1, 2, 3, 4].map(integers);
  const x = plain(0);
  // The tracer steps backwards only over whole axes.
  if (steps[0] < 0) return tf.reverse(x, axes);
  const begin = x.shape.map((_, axis) => starts[axes.indexOf(axis)] ?? 0);
  return tf.slice(
    x,
    begin,
    x.shape.map((dim, axis) => (ends[axes.indexOf(axis)] ?? dim) - begin[axis]),
  );
}

const OPERATORS: Record<string, Operator> = {
  Add: binary(tf.add),
  Sub: binary(tf.sub),
  Mul: binary(tf.mul),
  Div: binary(tf.div),
  Max: binary(tf.maximum),
  Pow: binary(tf.pow),
  Neg: unary(tf.neg),
  Abs: unary(tf.abs),
  Exp: unary(tf.exp),
  Log: unary(tf.log),
  Sqrt: unary(tf.sqrt),
  Reciprocal: unary((x) => tf.div(1, x)),
  Erf: unary(tf.erf),
  Relu: unary(tf.relu),
  Sigmoid: unary(tf.sigmoid),
  Softplus: unary(tf.softplus),
  Identity: ({ value }) => value(0),
  // The only cast in a network is of its pixels, which the function is given as floats.
  Cast: ({ value }) => value(0),
  ReduceSum: reduction(tf.sum),
  ReduceMean: reduction(tf.mean),
  ReduceMax: reduction(tf.max),
  ReduceMin: reduction(tf.min),
  Softmax: ({ plain }) => tf.softmax(plain(0)),
  MatMul: ({ plain }) => tf.matMul(plain(0), plain(1)),
  Conv: (call) => {
    const filter = tf.transpose(call.plain(1), [2, 3, 1, 0]) as tf.Tensor4D;
    const sums = tf.conv2d(call.image(0), filter, pair(call, 'strides'), padding(call));
    return { tensor: call.inputs > 2 ? tf.add(sums, call.plain(2)) : sums, channelsLast: true };
  },
  MaxPool: (call) => ({
    tensor: tf.maxPool(call.image(0), pair(call, 'kernel_shape'), pair(call, 'strides'), padding(call)),
    channelsLast: true,
  }),
  GlobalAveragePool: ({ image }) => {
    const means = tf.mean(image(0), [1, 2]);
    return tf.reshape(means, [...means.shape, 1, 1]);
  },
  Transpose: ({ value, plain, image, attribute }) => {
    const perm = attribute('perm');
    if (perm.join() === '0,3,1,2') return { tensor: plain(0), channelsLast: true };
    return value(0).channelsLast && perm.join() === '0,2,3,1' ? image(0) : tf.transpose(plain(0), perm);
  },
  Reshape: ({ plain, integers }) => tf.reshape(plain(0), integers(1)),
  Concat: ({ inputs, plain, attribute }) =>
    tf.concat([...Array(inputs).keys()].map(plain), attribute('axis')[0]),
  Split: ({ plain, integers, attribute }) => tf.split(plain(0), integers(1), attribute('axis')[0]),
  Slice: slice,
  Tile: ({ plain, integers }) => tf.tile(plain(0), integers(1)),
  Pad: ({ plain, integers }) => {
    const [x, amounts] = [plain(0), integers(1)];
    const sides = x.shape.map((_, axis): [number, number] => [amounts[axis], amounts[x.rank + axis]]);
    return tf.pad(x, sides, plain(2).dataSync()[0]);
  },
};

function asPlain({ tensor, channelsLast }: Value): tf.Tensor {
  return channelsLast ? tf.transpose(tensor, [0, 3, 1, 2]) : tensor;
}

function asImage({ tensor, channelsLast }: Value): tf.Tensor4D {
  if (channelsLast || tensor.rank === 0) return tensor as tf.Tensor4D;
  const shape = [1, 1, 1, ...tensor.shape].slice(-4);
  return tf.transpose<tf.Tensor>(tf.reshape(tensor, shape), [0, 2, 3, 1]) as tf.Tensor4D;
}

/** The nodes that `output` depends on, in order. */
export function nodesBehind(graph: OnnxGraph, output: string): OnnxNode[] {
  const needed = new Set([output]);
  const isNeeded = (node: OnnxNode): boolean => {
    if (!node.output.some((name) => needed.has(name))) return false;
    for (const name of node.input) needed.add(name);
    return true;
  };
  return graph.node.toReversed().filter(isNeeded).reverse();
}

/** The function from the graph's one input to its tensor named `output`. */
export function fromOnnx(graph: OnnxGraph, output: string): (input: tf.Tensor) => tf.Tensor {
  const nodes = nodesBehind(graph, output);
  const unknown = nodes.find(({ opType }) => !OPERATORS[opType]);
  if (unknown)
    throw new UserError(`its gradient cannot be taken through the ONNX operator ${unknown.opType}`);
  const constants = new Map(graph.initializer.map((tensor) => [tensor.name, tensor]));
  const constant = (name: string): OnnxTensor => constants.get(name) as OnnxTensor;

  return (input) => {
    const values = new Map<string, Value>([[graph.input[0].name, { tensor: input }]]);
    const named = (name: string): Value =>
      values.get(name) ?? { tensor: tf.tensor(floatsOf(constant(name)), constant(name).dims) };
    for (const node of nodes) {
      const value = (index: number): Value => named(node.input[index]);
      const results = OPERATORS[node.opType]({
        inputs: node.input.length,
        value,
        plain: (index) => asPlain(value(index)),
        image: (index) => asImage(value(index)),
        integers: (index) =>
          Array.from(new BigInt64Array(new Uint8Array(constant(node.input[index]).rawData).buffer), Number),
        attribute: (name) =>
          node.attribute.flatMap((given) => (given.name === name ? (given.i ?? given.ints ?? []) : [])),
      });
      for (const [index, result] of [results].flat().entries()) {
        values.set(node.output[index], result instanceof tf.Tensor ? { tensor: result } : result);
      }
    }
    return asPlain(named(output));
  };
}
