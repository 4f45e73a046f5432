// Reads one .onnx file and checks that it keeps the model file's contract.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { UserError } from '../errors.js';
import {
  FORMAT_VERSION,
  INPUT_NAME,
  METADATA_KEY,
  type ModelMetadata,
  metadataSchema,
  OUTPUT_NAMES,
} from './metadata.js';
import { decodeOnnx, type OnnxModel } from './onnx-proto.js';

export interface ModelFile {
  path: string;
  bytes: Uint8Array;
  metadata: ModelMetadata;
  sha256: string;
  /** The first eight digits of `sha256`. */
  version: string;
}

function orRefuse<T>(read: () => T, refusal: string): T {
  try {
    return read();
  } catch (cause) {
    throw new UserError(refusal, { cause });
  }
}

function readMetadata(path: string, { metadataProps }: OnnxModel): ModelMetadata {
  const text = metadataProps.find(({ key }) => key === METADATA_KEY)?.value;
  if (text === undefined) {
    throw new UserError(`${path} is not an oodscreen model: it has no "${METADATA_KEY}" metadata`);
  }
  const json = orRefuse(() => JSON.parse(text), `${path} is damaged: its metadata is not JSON`);
  if (json?.formatVersion > FORMAT_VERSION) {
    throw new UserError(
      `${path} has the newer model format ${json.formatVersion}, and this oodscreen reads format ${FORMAT_VERSION}. Upgrade oodscreen.`,
    );
  }
  const parsed = metadataSchema.safeParse(json);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new UserError(`${path} is damaged: ${['metadata', ...issue.path].join('.')}: ${issue.message}`);
}

/** Refuses a damaged, foreign or newer-format file by name. */
export async function readModelFile(path: string): Promise<ModelFile> {
  const bytes = await readFile(path);
  const unreadable = `${path} is damaged, cut short or not an ONNX file`;
  const onnx = orRefuse(() => decodeOnnx(bytes), unreadable);
  if (!onnx.graph) throw new UserError(unreadable);
  const metadata = readMetadata(path, onnx);
  const names = [...onnx.graph.input, ...onnx.graph.output].map(({ name }) => name);
  const missing = [INPUT_NAME, ...OUTPUT_NAMES].find((name) => !names.includes(name));
  if (missing) throw new UserError(`${path} is damaged: its graph has no "${missing}"`);
  const sha256 = createHash('sha256').update(bytes).digest('hex');
  return { path, bytes, metadata, sha256, version: sha256.slice(0, 8) };
}
