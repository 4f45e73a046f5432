import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import type { FileHeader } from './file-header.js';
import { damaged } from './image-error.js';
import type { Raster } from './raster.js';
import { inSlot } from './slots.js';

/** Decodes a HEIC or a large BMP in a new thread, because only ending it gives its decoder's memory back. */
export function decodeInWorker(file: Buffer, header: FileHeader): Promise<Raster> {
  const entry = createRequire(import.meta.url).resolve('#dist/image/decode-worker.js');
  return inSlot(async () => {
    // libheif prints its complaints, and our stdout is for results.
    const worker = new Worker(entry, {
      workerData: { file, header },
      execArgv: [],
      stdout: true,
      stderr: true,
    });
    try {
      return await new Promise<Raster>((resolve, reject) => {
        worker.once('message', resolve).once('error', reject);
        worker.once('exit', () => reject(new Error('its decoder stopped')));
      });
    } catch (error) {
      throw damaged(header.format, error);
    } finally {
      await worker.terminate();
    }
  });
}
