// Folds a bias, a sum and a ReLU into the convolution before them, saving a pass over memory for each.
import { BLOCKED_DOMAIN } from './emitter.js';
import type { Graph, Node } from './graph.js';

/** `convolution` doing the work of `reader` too, if it can. Its inputs are x, filter, bias and sum. */
function fused(convolution: Node, reader: Node): Node | undefined {
  const [x, filter, bias = '', sum] = convolution.inputs;
  const result = { ...convolution, outputs: reader.outputs, fusable: undefined };
  if (convolution.op !== 'Conv' || convolution.attributes.activation) return undefined;
  if (typeof reader.fusable === 'object' && !bias && !sum)
    return { ...result, inputs: [x, filter, reader.fusable.bias] };
  if (convolution.domain !== BLOCKED_DOMAIN) return undefined;
  if (reader.op === 'Relu')
    return { ...result, attributes: { ...convolution.attributes, activation: 'Relu' } };
  if (reader.fusable !== 'sum' || sum) return undefined;
  const addend = reader.inputs[reader.inputs[0] === convolution.outputs[0] ? 1 : 0];
  return { ...result, inputs: [x, filter, bias, addend] };
}

export function fuseConvolutions(graph: Graph): void {
  const readers = graph.readers();
  const producers = new Map<string, Node>();
  graph.nodes = graph.nodes.map((node) => {
    const candidates = node.inputs.map((name) => {
      const producer = producers.get(name);
      return producer && readers.get(name)?.length === 1 ? fused(producer, node) : undefined;
    });
    const replacement = candidates.find(Boolean) ?? node;
    producers.set(node.outputs[0], replacement);
    return replacement;
  });
  graph.prune();
}
