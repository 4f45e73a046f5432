// Reading a file's bytes, whole or in part.
import { closeSync, createReadStream, openSync, readSync } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';

const CHUNK_BYTES = 256 * 1024;

/** Returns fewer bytes than `length` where the file ends sooner. */
export function readRange(path: string, start: number, length: number): Buffer {
  const file = openSync(path, 'r');
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(file, bytes, 0, length, start));
  } finally {
    closeSync(file);
  }
}

export function isGzip(head: Uint8Array): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

/** Streams a file, inflating it if it is gzipped. */
export function streamFile(path: string): Readable {
  const gzipped = isGzip(readRange(path, 0, 2));
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  // Errors reach the reader through the returned stream.
  return gzipped ? pipeline(file, createGunzip({ chunkSize: CHUNK_BYTES }), () => {}) : file;
}

/** The first chunk of `streamFile`. */
export async function readHead(path: string): Promise<Buffer> {
  for await (const chunk of streamFile(path)) return chunk;
  return Buffer.alloc(0);
}
