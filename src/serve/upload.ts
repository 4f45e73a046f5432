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
  return new HttpError(
    413,
    `The request body is over this server's limit of ${maxBytes} bytes, which follows from --max-image-mib and --upload-budget-mib`,
  );
}

/** Copies chunks out as they come: kept, they would outlive the young generation and cost full collections. */
function createCollector(expectedBytes: number): { add(chunk: Buffer): number; bytes(): Buffer } {
  let store: Buffer = Buffer.alloc(0);
  let length = 0;
  return {
    add(chunk) {
      const needed = length + chunk.length;
      if (length === 0 && needed === expectedBytes) store = chunk;
      else {
        if (needed > store.length) {
          const larger = Buffer.allocUnsafe(expectedBytes || 2 * needed);
          store.copy(larger, 0, 0, length);
          store = larger;
        }
        chunk.copy(store, length);
      }
      length = needed;
      return length;
    },
    bytes: () => (length === store.length ? store : store.subarray(0, length)),
  };
}

/**
 * A large body waits long enough to reach the old generation, where dozens pile up between full collections.
 * Moved to a new object, its memory goes at the next scavenge. Only the collector makes a buffer this large.
 */
function discard({ buffer, length }: Buffer): void {
  if (length > FIRST_CREDIT) structuredClone(buffer, { transfer: [buffer as ArrayBuffer] });
}

/** Gives true when the body has ended, or false, with the request paused, as soon as `take` does. */
function receive(
  request: IncomingMessage,
  seconds: number,
  take: (chunk: Buffer) => boolean,
): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const stop = (): void => {
      clearTimeout(timer);
      request.off('data', onData).off('end', onOver).off('close', onOver);
    };
    const onData = (chunk: Buffer): void => {
      if (take(chunk)) return;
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

/** The caller releases the upload once it has finished with the body, which is then gone. */
export async function readUpload(
  request: IncomingMessage,
  response: ServerResponse,
  { maxBytes, timeoutSeconds, budget }: UploadLimits,
): Promise<Upload> {
  const { 'content-length': length, 'content-encoding': encoding = 'identity', expect } = request.headers;
  if (encoding !== 'identity') {
    throw new HttpError(415, `Content-Encoding "${encoding}" is not supported: send the body uncompressed`);
  }
  const declared = Number(length ?? 0);
  if (declared > maxBytes) throw tooLarge(maxBytes);

  const collector = createCollector(declared);
  const credits = length ? [declared] : [Math.min(FIRST_CREDIT, maxBytes), maxBytes];
  let awaitsContinue = expect !== undefined && request.httpVersion === '1.1';
  for (const credit of credits) {
    const release = await budget.reserve(credit);
    if (awaitsContinue) response.writeContinue();
    awaitsContinue = false;
    let complete = false;
    try {
      complete = await receive(request, timeoutSeconds, (chunk) => collector.add(chunk) <= credit);
    } finally {
      if (!complete) release();
    }
    if (!complete) continue;
    const body = collector.bytes();
    return {
      body,
      release() {
        discard(body);
        release();
      },
    };
  }
  throw tooLarge(maxBytes);
}
