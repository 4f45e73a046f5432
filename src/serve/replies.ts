// JSON replies, and RFC 9457 problem documents for everything that fails.
import { type ServerResponse, STATUS_CODES } from 'node:http';
import { finished } from 'node:stream';
import type { ErrorRequestHandler } from 'express';
import type { Logger } from 'pino';
import { ImageError, type ImageErrorKind } from '../image/image-error.js';
import { ResultOptionError } from '../model/result.js';
import type { components } from './api.generated.js';
import { HttpError } from './http-error.js';

type Schemas = components['schemas'];

const IMAGE_STATUS: Record<ImageErrorKind, number> = {
  empty: 400,
  'too-large': 413,
  unsupported: 415,
  corrupt: 422,
};
const LINGER_MS = 5000;

function writeHead(response: ServerResponse, status: number, type: string, text: string): void {
  response.writeHead(status, {
    'Content-Type': type,
    'Content-Length': Buffer.byteLength(text),
    'X-Content-Type-Options': 'nosniff',
  });
}

/** Express's `json` parses and rebuilds the content type for each reply, which this path cannot afford. */
export function sendJson<Name extends keyof Schemas>(response: ServerResponse, body: Schemas[Name]): void {
  const text = JSON.stringify(body);
  writeHead(response, 200, 'application/json', text);
  response.end(text);
}

function sendProblem(response: ServerResponse, status: number, detail: string): void {
  const problem: Schemas['Problem'] = {
    type: 'about:blank',
    title: `${STATUS_CODES[status]}`,
    status,
    detail,
  };
  const text = JSON.stringify(problem);
  if (status === 408) response.setHeader('Connection', 'close');
  writeHead(response, status, 'application/problem+json', text);
  response.write(text);
  // Ending may close the connection, and a client that is still sending would see a reset, not the reason.
  const timer = setTimeout(() => response.end(), LINGER_MS);
  finished(response.req.resume(), () => {
    clearTimeout(timer);
    response.end();
  });
}

function statusOf(error: unknown): number | undefined {
  if (error instanceof HttpError) return error.status;
  if (error instanceof ImageError) return IMAGE_STATUS[error.kind];
  // The router throws a URIError for a path with broken percent-encoding.
  if (error instanceof ResultOptionError || error instanceof URIError) return 400;
  return undefined;
}

export function problemHandler(log: Logger): ErrorRequestHandler {
  return (error, _request, response, _next) => {
    const status = statusOf(error);
    if (status) return sendProblem(response, status, error.message);
    log.error(error, 'request failed');
    sendProblem(response, 500, 'The server failed; its log has the cause');
  };
}
