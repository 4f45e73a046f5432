// An ONNX graph under construction. It knows nothing of TensorFlow.js.

export type ConstantData = Float32Array | Uint8Array | Int8Array | Int32Array | BigInt64Array;

export interface Constant {
  data: ConstantData;
  dims: number[];
}

/** A bare number is an integer attribute. */
export type Attribute = number | number[] | string | { float: number };

export interface Node {
  op: string;
  domain?: string;
  inputs: string[];
  outputs: string[];
  attributes: Record<string, Attribute>;
  /** What a convolution that feeds this node could take over: adding a bias vector, or a same-shaped tensor. */
  fusable?: { bias: string } | 'sum';
}

export interface Port {
  name: string;
  type: 'float32' | 'uint8';
  /** A string is a free dimension. */
  dims: (number | string)[];
}

export function sizeOf(dims: readonly number[]): number {
  return dims.reduce((size, dim) => size * dim, 1);
}

export class Graph {
  nodes: Node[] = [];
  readonly constants = new Map<string, Constant>();
  readonly inputs: Port[] = [];
  readonly outputs: Port[] = [];
  #names = 0;
  readonly #known = new Map<string, string[]>();

  /** `prefix` starts each new name, which keeps them apart from names copied from another graph. */
  constructor(readonly prefix = '') {}

  /** Appends a node, unless an equal one exists, and returns its outputs. */
  addNode(node: Omit<Node, 'outputs'>, outputCount = 1): string[] {
    return this.#once(JSON.stringify([node, outputCount]), () => {
      const outputs = Array.from({ length: outputCount }, () => this.#newName(node.op));
      this.nodes.push({ ...node, outputs });
      return outputs;
    });
  }

  add(op: string, inputs: string[], attributes: Node['attributes'] = {}): string {
    return this.addNode({ op, inputs, attributes })[0];
  }

  constant(data: ConstantData, dims: number[], name = this.#newName('constant')): string {
    this.constants.set(name, { data, dims });
    return name;
  }

  scalar(value: number): string {
    return this.sharedConstant(`scalar ${value}`, () => ({ data: Float32Array.of(value), dims: [] }));
  }

  integers(values: number[]): string {
    return this.sharedConstant(`integers ${values}`, () => ({
      data: BigInt64Array.from(values, BigInt),
      dims: [values.length],
    }));
  }

  /** A constant that is made once for each `key`. */
  sharedConstant(key: string, create: () => Constant): string {
    return this.#once(key, () => {
      const { data, dims } = create();
      return [this.constant(data, dims)];
    })[0];
  }

  /** Drops the nodes and constants that no output needs. */
  prune(): void {
    const needed = new Set(this.outputs.map(({ name }) => name));
    this.nodes = this.nodes
      .toReversed()
      .filter((node) => {
        if (!node.outputs.some((name) => needed.has(name))) return false;
        for (const name of node.inputs) needed.add(name);
        if (typeof node.fusable === 'object') needed.add(node.fusable.bias);
        return true;
      })
      .reverse();
    for (const name of this.constants.keys()) if (!needed.has(name)) this.constants.delete(name);
    this.#known.clear();
  }

  /** The nodes that read each tensor. */
  readers(): Map<string, Node[]> {
    const readers = new Map<string, Node[]>();
    for (const node of this.nodes) {
      for (const name of node.inputs) readers.set(name, [...(readers.get(name) ?? []), node]);
    }
    return readers;
  }

  #newName(kind: string): string {
    return `${this.prefix}${kind}_${this.#names++}`;
  }

  #once(key: string, create: () => string[]): string[] {
    const names = this.#known.get(key) ?? create();
    this.#known.set(key, names);
    return names;
  }
}
