import type { OnnxAttribute, OnnxModel, OnnxTensor, OnnxValueInfo } from '../model/onnx-proto.js';
import type { Attribute, Constant, Graph, Port } from './graph.js';

const OPSET = 17;
const IR_VERSION = 8;

export const ONNX_TYPES = { float32: 1, uint8: 2, int8: 3, int32: 6, int64: 7, bool: 9 } as const;

const ARRAY_TYPES = {
  Float32Array: 'float32',
  Uint8Array: 'uint8',
  Int8Array: 'int8',
  Int32Array: 'int32',
  BigInt64Array: 'int64',
} as const;

function toAttribute([name, value]: [string, Attribute]): OnnxAttribute {
  if (typeof value === 'number') return { name, type: 2, i: value };
  if (typeof value === 'string') return { name, type: 3, s: value };
  if (Array.isArray(value)) return { name, type: 7, ints: value };
  return { name, type: 1, f: value.float };
}

export function toInitializer([name, { data, dims }]: [string, Constant]): OnnxTensor {
  const rawData = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  return { name, dims, dataType: ONNX_TYPES[ARRAY_TYPES[data[Symbol.toStringTag]]], rawData };
}

function toValueInfo({ name, type, dims }: Port): OnnxValueInfo {
  const dim = dims.map((size) => (typeof size === 'string' ? { dimParam: size } : { dimValue: size }));
  return { name, type: { tensorType: { elemType: ONNX_TYPES[type], shape: { dim } } } };
}

export function toOnnx(graph: Graph): OnnxModel {
  const domains = new Set(graph.nodes.flatMap(({ domain }) => domain ?? []));
  return {
    irVersion: IR_VERSION,
    producerName: 'oodscreen',
    opsetImport: [{ domain: '', version: OPSET }, ...[...domains].map((domain) => ({ domain, version: 1 }))],
    metadataProps: [],
    graph: {
      name: 'oodscreen',
      node: graph.nodes.map(({ op, domain, inputs, outputs, attributes }) => ({
        opType: op,
        domain,
        input: inputs,
        output: outputs,
        attribute: Object.entries(attributes).map(toAttribute),
      })),
      initializer: [...graph.constants].map(toInitializer),
      input: graph.inputs.map(toValueInfo),
      output: graph.outputs.map(toValueInfo),
    },
  };
}
