// The part of the ONNX wire format that oodscreen writes and reads. Field numbers are ONNX's.
import protobuf from 'protobufjs';

export interface OnnxTensor {
  name: string;
  dims: number[];
  dataType: number;
  rawData: Uint8Array;
}

export interface OnnxAttribute {
  name: string;
  type: number;
  f?: number;
  i?: number;
  s?: string;
  ints?: number[];
}

export interface OnnxNode {
  input: string[];
  output: string[];
  name?: string;
  opType: string;
  attribute: OnnxAttribute[];
  domain?: string;
}

export interface OnnxValueInfo {
  name: string;
  type: { tensorType: { elemType: number; shape: { dim: { dimValue?: number; dimParam?: string }[] } } };
}

export interface OnnxModel {
  irVersion: number;
  producerName?: string;
  opsetImport: { domain?: string; version: number }[];
  metadataProps: { key: string; value: string }[];
  graph?: {
    name: string;
    node: OnnxNode[];
    initializer: OnnxTensor[];
    input: OnnxValueInfo[];
    output: OnnxValueInfo[];
  };
}

const modelType = protobuf
  .parse(`
    syntax = "proto2";
    message Model {
      optional int64 irVersion = 1; optional string producerName = 2; optional Graph graph = 7;
      repeated Opset opsetImport = 8; repeated Entry metadataProps = 14;
    }
    message Opset { optional string domain = 1; optional int64 version = 2; }
    message Entry { optional string key = 1; optional string value = 2; }
    message Graph {
      repeated Node node = 1; optional string name = 2; repeated Tensor initializer = 5;
      repeated ValueInfo input = 11; repeated ValueInfo output = 12;
    }
    message Node {
      repeated string input = 1; repeated string output = 2; optional string name = 3;
      optional string opType = 4; repeated Attribute attribute = 5; optional string domain = 7;
    }
    message Attribute {
      optional string name = 1; optional float f = 2; optional int64 i = 3; optional string s = 4;
      repeated int64 ints = 8; optional int32 type = 20;
    }
    message Tensor {
      repeated int64 dims = 1; optional int32 dataType = 2; optional string name = 8; optional bytes rawData = 9;
    }
    message ValueInfo { optional string name = 1; optional Type type = 2; }
    message Type { optional TensorType tensorType = 1; }
    message TensorType { optional int32 elemType = 1; optional Shape shape = 2; }
    message Shape { repeated Dimension dim = 1; }
    message Dimension { optional int64 dimValue = 1; optional string dimParam = 2; }
  `)
  .root.lookupType('Model');

export function encodeOnnx(model: OnnxModel): Uint8Array {
  return modelType.encode(model).finish();
}

/** Throws if the bytes are not a protocol buffer. Tensor data stays a view of `bytes`. */
export function decodeOnnx(bytes: Uint8Array): OnnxModel {
  return modelType.toObject(modelType.decode(bytes), { longs: Number, arrays: true }) as OnnxModel;
}
