// A thread that decodes one HEIC or BMP and ends.
import { parentPort, workerData } from 'node:worker_threads';
import type { FileHeader } from './file-header.js';
import { decodeHeic } from './heic-decoder.js';
import { decodeLossless } from './lossless-decoder.js';

const { file, header }: { file: Uint8Array; header: FileHeader } = workerData;
if (header.format === 'HEIC') {
  const image = await decodeHeic(file, header);
  parentPort?.postMessage(image, [image.data.buffer as ArrayBuffer]);
} else {
  // Memory that the native library owns cannot be transferred, so this copies it.
  parentPort?.postMessage(decodeLossless(file, header));
}
