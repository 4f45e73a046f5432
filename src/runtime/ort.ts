// The one module that loads onnxruntime.
import { createRequire } from 'node:module';
import type * as Ort from 'onnxruntime-node';

// Only the main thread can change the real environment, so it must import this module before any worker does.
process.env.ORT_DISABLE_TELEMETRY = '1';

export function loadOrt(): typeof Ort {
  return createRequire(import.meta.url)('onnxruntime-node');
}
