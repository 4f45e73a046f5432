// The safetensors format, for float32 tensors: a header's length, the header as JSON, then the data.
import { UserError } from './errors.js';

export interface Safetensors {
  tensors: Record<string, { shape: number[]; data: Float32Array }>;
  metadata: Record<string, string>;
}

interface Entry {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

export function encodeSafetensors({ tensors, metadata }: Safetensors): Buffer {
  let offset = 0;
  const entries = Object.entries(tensors).map(([name, { shape, data }]): [string, Entry] => {
    offset += data.byteLength;
    return [name, { dtype: 'F32', shape, data_offsets: [offset - data.byteLength, offset] }];
  });
  const header = Buffer.from(JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) }));
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(header.length));
  const bodies = Object.values(tensors).map(({ data }) =>
    Buffer.from(data.buffer, data.byteOffset, data.byteLength),
  );
  return Buffer.concat([length, header, ...bodies]);
}

/** Tensors of other types are left out. `name` is for the error message. */
export function decodeSafetensors(bytes: Buffer, name: string): Safetensors {
  try {
    const start = 8 + Number(bytes.readBigUInt64LE());
    const { __metadata__: metadata = {}, ...entries } = JSON.parse(bytes.toString('utf8', 8, start));
    const tensors: Safetensors['tensors'] = {};
    for (const [key, { dtype, shape, data_offsets: offsets }] of Object.entries<Entry>(entries)) {
      if (start + offsets[1] > bytes.length) throw new Error(`${key} lies past the end`);
      if (dtype !== 'F32') continue;
      // A copy, because the data need not be aligned.
      tensors[key] = {
        shape,
        data: new Float32Array(new Uint8Array(bytes.subarray(start + offsets[0], start + offsets[1])).buffer),
      };
    }
    return { tensors, metadata };
  } catch (cause) {
    throw new UserError(`${name} is damaged, or is not a safetensors file.`, { cause });
  }
}
