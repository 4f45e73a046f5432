import { Graph } from './graph.js';

/** Feeds the one output of `first` to the one input of `second`. */
export function joinGraphs(first: Graph, second: Graph): Graph {
  const kept = new Map(first.inputs.map(({ name }) => [name, name]));
  kept.set(first.outputs[0].name, second.inputs[0].name);
  const rename = (name: string): string => kept.get(name) ?? `backbone_${name}`;
  const joined = new Graph('joined_');
  joined.inputs.push(...first.inputs);
  joined.outputs.push(...second.outputs);
  joined.nodes = [
    ...first.nodes.map((node) => ({
      ...node,
      inputs: node.inputs.map(rename),
      outputs: node.outputs.map(rename),
    })),
    ...second.nodes,
  ];
  for (const [name, constant] of first.constants) joined.constants.set(rename(name), constant);
  for (const [name, constant] of second.constants) joined.constants.set(name, constant);
  return joined;
}
