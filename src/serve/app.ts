// The routes of openapi.yaml.
import { readFileSync } from 'node:fs';
import express, { type Express, type RequestHandler } from 'express';
import type { Logger } from 'pino';
import { classifyHandler } from './classify.js';
import { HttpError } from './http-error.js';
import type { Registry } from './registry.js';
import { problemHandler, sendJson } from './replies.js';
import type { Settings } from './settings.js';
import type { Budgets } from './shared-budgets.js';

export interface AppParts {
  registry: Registry;
  budgets: Budgets;
  settings: Settings;
  log: Logger;
  isDraining(): boolean;
}

export function createApp({ registry, budgets, settings, log, isDraining }: AppParts): Express {
  const spec = readFileSync(new URL('../../openapi.yaml', import.meta.url));
  const app = express().disable('x-powered-by').disable('etag');

  // Some gateways strip the prefix and others keep it, and probes come straight to the port.
  const route = (
    method: 'get' | 'post',
    path: string,
    handler: RequestHandler<Record<string, string>>,
  ): void => {
    const allowed = method === 'get' ? 'GET, HEAD' : 'POST';
    const routed = app.route(settings.basePath ? [settings.basePath + path, path] : path);
    routed[method](handler).all((request, response) => {
      response.setHeader('Allow', allowed);
      throw new HttpError(405, `${request.path} takes ${allowed}, not ${request.method}`);
    });
  };

  route('post', '/v1/classify', classifyHandler(registry, budgets, settings));
  route('get', '/v1/models', (_request, response) => {
    sendJson<'ModelList'>(response, { models: registry.models.map(registry.describe) });
  });
  route('get', '/v1/models/:name', (request, response) => {
    sendJson<'Model'>(response, registry.describe(registry.get(request.params.name)));
  });
  route('get', '/healthz', (_request, response) => sendJson<'Status'>(response, { status: 'ok' }));
  route('get', '/readyz', (_request, response) => {
    if (isDraining()) throw new HttpError(503, 'The server is shutting down');
    sendJson<'Status'>(response, { status: 'ok' });
  });
  route('get', '/openapi.yaml', (_request, response) => response.type('application/yaml').send(spec));

  app.use((request) => {
    throw new HttpError(
      404,
      `There is no route ${request.path}; ${settings.basePath}/openapi.yaml lists them`,
    );
  });
  return app.use(problemHandler(log));
}
