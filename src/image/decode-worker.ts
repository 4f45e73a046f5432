// A thread that decodes one HEIC or BMP and ends.
import { parentPort, workerData } from 'node:worker_threads';
import type { FileHeader } from './file-header.js';
import { decodeLossless } from './lossless-decoder.js';
import type { Raster } from './raster.js';

async function decodeHeic(file: Uint8Array, { width, height, primary = 0 }: FileHeader): Promise<Raster> {
  const { default: heic } = await import('heic-decode');
  const image = (await heic.all({ buffer: file }))[primary];
  const decoded = await image.decode();
  if (decoded.width !== width || decoded.height !== height) throw new Error('its sizes disagree');
  return { data: new Uint8Array(decoded.data.buffer), width, height, channels: 4 };
}

const { file, header }: { file: Uint8Array; header: FileHeader } = workerData;
if (header.format === 'HEIC') {
  const image = await decodeHeic(file, header);
  parentPort?.postMessage(image, [image.data.buffer as ArrayBuffer]);
} else {
  // Memory that the native library owns cannot be transferred, so this copies it.
  parentPort?.postMessage(decodeLossless(file, header));
}
