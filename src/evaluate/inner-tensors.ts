// Finds the tensors inside a model file that scores need, and makes them outputs of a copy in memory.
import { UserError } from '../errors.js';
import { floatsOf, nodesBehind } from '../graph/from-onnx.js';
import { ONNX_TYPES } from '../graph/to-onnx.js';
import type { ModelFile } from '../model/model-file.js';
import { decodeOnnx, encodeOnnx, type OnnxModel, type OnnxNode } from '../model/onnx-proto.js';

export interface Anatomy {
  model: Required<OnnxModel>;
  /** Their names in the graph. */
  tensors: { logits: string; features: string; distance?: string };
  classWeights: Float32Array;
}

export function anatomyOf({ path, bytes }: ModelFile): Anatomy {
  const model = decodeOnnx(bytes) as Required<OnnxModel>;
  const { graph } = model;
  const classifier = nodesBehind(graph, 'probabilities');
  const [softmax, head] = ['Softmax', 'MatMul'].map((op) =>
    classifier.findLast(({ opType }) => opType === op),
  );
  const weights = graph.initializer.find(({ name }) => name === head?.input[1]);
  if (!softmax || !head || !weights) {
    throw new UserError(
      `${path} does not end in a dense layer and a softmax, as oodscreen train writes them.`,
    );
  }
  // Nothing in the screen but the class distance takes the root of a ReLU.
  const screen = nodesBehind(graph, 'ood_score').filter((node) => !classifier.includes(node));
  const rectified = screen.flatMap(({ opType, output }) => (opType === 'Relu' ? output : []));
  const distance = screen.findLast(({ opType, input }) => opType === 'Sqrt' && rectified.includes(input[0]));
  return {
    model,
    tensors: {
      logits: softmax.input[0],
      features: head.input[0],
      ...(distance && { distance: distance.output[0] }),
    },
    classWeights: floatsOf(weights),
  };
}

export function withInnerOutputs({ model, tensors }: Anatomy): Uint8Array {
  const { graph } = model;
  // The graph may already use the name of a new output.
  const aside = (name: string): string => (Object.hasOwn(tensors, name) ? `inner/${name}` : name);
  const node = graph.node.map(
    (old): OnnxNode => ({ ...old, input: old.input.map(aside), output: old.output.map(aside) }),
  );
  const output = [...graph.output];
  const type = { tensorType: { elemType: ONNX_TYPES.float32, shape: { dim: [{}, {}] } } };
  for (const [name, tensor] of Object.entries(tensors)) {
    // Flattened, because an output must declare its rank.
    node.push({ opType: 'Flatten', input: [aside(tensor)], output: [name], attribute: [] });
    output.push({ name, type });
  }
  return encodeOnnx({ ...model, graph: { ...graph, node, output } });
}
