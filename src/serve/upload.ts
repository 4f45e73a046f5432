// Reads a request's body into memory, within the size limit and the upload budget.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Budget, Release } from './budget.js';
import { HttpError } from './http-error.js';

export interface UploadLimits {
  /** At most the budget's capacity. */
  maxBytes: number;
  timeoutSeconds: number;
  budget: Budget;
}

export interface Upload {
  body: Buffer;
  release: Release;
}

/**
 * A body of undeclared length is read on this much credit, and then waits for the whole limit. Growing in
 * steps would let several half-read bodies use up the budget and wait for each other for ever.
 */
const FIRST_CREDIT = 256 * 1024;

function tooLarge(maxBytes: number): HttpError {
  return new HttpError(413, `The request body is over this server's limit of ${maxBytes} bytes`);
}

/** Adds to `chunks` until the body ends, and returns true, or until they hold more than `credit` bytes. */
function receive(
  request: IncomingMessage,
  chunks: Buffer[],
  credit: number,
  seconds: number,
): Promise<boolean> {
  return new Promise((resolve, reject) => {
    let bytes = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    const stop = (): void => {
      clearTimeout(timer);
      request.off('data', onData).off('end', onOver).off('close', onOver);
    };
    const onData = (chunk: Buffer): void => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes <= credit) return;
      stop();
      request.pause();
      resolve(false);
    };
    const onOver = (): void => {
      stop();
      if (request.readableEnded) resolve(true);
      else reject(new HttpError(400, 'The upload was cut short'));
    };
    const timer = setTimeout(() => {
      stop();
      reject(new HttpError(408, `The request body did not arrive within ${seconds} s`));
    }, seconds * 1000);
    if (request.destroyed) onOver();
    else request.on('data', onData).on('end', onOver).on('close', onOver).resume();
  });
}

/** The caller releases the upload once it has finished with the body. */
export async function readUpload(
  request: IncomingMessage,
  response: ServerResponse,
  { maxBytes, timeoutSeconds, budget }: UploadLimits,
): Promise<Upload> {
  const { 'content-length': length, 'content-encoding': encoding = 'identity', expect } = request.headers;
  if (encoding !== 'identity') {
    throw new HttpError(415, `Content-Encoding "${encoding}" is not supported: send the body uncompressed`);
  }
  if (Number(length) > maxBytes) throw tooLarge(maxBytes);

  const chunks: Buffer[] = [];
  let awaitsContinue = expect !== undefined && request.httpVersion === '1.1';
  for (const credit of length
    ? [Number(length)]
    : maxBytes > FIRST_CREDIT
      ? [FIRST_CREDIT, maxBytes]
      : [maxBytes]) {
    const release = await budget.reserve(credit);
    if (awaitsContinue) response.writeContinue();
    awaitsContinue = false;
    let complete = false;
    try {
      complete = await receive(request, chunks, credit, timeoutSeconds);
      if (complete) return { body: chunks.length === 1 ? chunks[0] : Buffer.concat(chunks), release };
    } finally {
      if (!complete) release();
    }
  }
  throw tooLarge(maxBytes);
}
