// POST /v1/classify
import type { RequestHandler } from 'express';
import type { DecodeOptions } from '../image/decode.js';
import { checkResultOptions } from '../model/result.js';
import { HttpError } from './http-error.js';
import { readQuery } from './query.js';
import type { Registry } from './registry.js';
import { sendJson } from './replies.js';
import { MIB, type Settings } from './settings.js';
import type { Budgets } from './shared-budgets.js';
import { largestBody, unwrapImage } from './unwrap-image.js';
import { readUpload, type UploadLimits } from './upload.js';

export function classifyHandler(registry: Registry, budgets: Budgets, settings: Settings): RequestHandler {
  const limits = { maxBytes: settings.maxImageMib * MIB, maxPixels: settings.maxMegapixels * 1e6 };
  const uploadLimits: UploadLimits = {
    maxBytes: Math.min(largestBody(limits.maxBytes), budgets.upload.capacity),
    timeoutSeconds: settings.uploadTimeout,
    budget: budgets.upload,
  };
  const decoding: DecodeOptions = {
    limits,
    reserve(bytes) {
      const { capacity } = budgets.decode;
      if (bytes <= capacity) return budgets.decode.reserve(bytes);
      const detail = `The image would decode to ${bytes} bytes, and this server's decode budget allows ${capacity}`;
      return Promise.reject(new HttpError(413, detail));
    },
  };

  return async (request, response) => {
    const query = readQuery(request.url);
    const model = registry.get(query.model);
    // Before the upload, which a bad parameter would waste.
    const options = checkResultOptions(model, query);
    const { body, release } = await readUpload(request, response, uploadLimits);
    try {
      const image = await unwrapImage(body, request.headers);
      sendJson<'Result'>(response, await model.classify(image, options, decoding));
    } finally {
      release();
    }
  };
}
