// The server's options and their defaults. Light to import: the CLI reads it to print its help.
import { fileURLToPath } from 'node:url';
import { UserError } from '../errors.js';
import { DEFAULT_IMAGE_LIMITS } from '../image/limits.js';
import type { LoadOptions } from '../model/model.js';

export const MIB = 2 ** 20;
export const LOG_LEVELS = ['info', 'warn', 'error', 'silent'] as const;

export interface ServerOptions extends Pick<LoadOptions, 'device' | 'precision'> {
  /** A model, or a folder of models. Default: the models that ship in the package. */
  models?: string;
  /** Answers requests that name no model. Default: `fashion` among the shipped models, or else the first by name. */
  defaultModel?: string;
  /** Default 127.0.0.1. */
  host?: string;
  /** Default 8080; 0 takes any free port. */
  port?: number;
  /** A path prefix under which every route answers too. Default: none. */
  basePath?: string;
  /** Worker processes. Default: one a core, and at most 4 on CUDA. */
  workers?: number;
  /** The largest image file. Default 64. */
  maxImageMib?: number;
  /** The most pixels that an image's header may declare. Default 256. */
  maxMegapixels?: number;
  /** Request bodies held at once, over all workers. Default 128. */
  uploadBudgetMib?: number;
  /** Pixels being decoded at once, over all workers. Default 1024. */
  decodeBudgetMib?: number;
  /** Seconds in which a body must arrive, once there is room for it. Default 120. */
  uploadTimeout?: number;
  /** Seconds for which a stopping server is unready but still serves. Default 3. */
  shutdownDelay?: number;
  /** Default `info`. Logs are JSON lines on stderr. */
  logLevel?: (typeof LOG_LEVELS)[number];
}

type Undefaulted = 'defaultModel' | 'workers';
export type Settings = Required<Omit<ServerOptions, Undefaulted>> & Pick<ServerOptions, Undefaulted>;

export const DEFAULT_SETTINGS: Settings = {
  models: fileURLToPath(new URL('../../models', import.meta.url)),
  host: '127.0.0.1',
  port: 8080,
  basePath: '',
  device: 'auto',
  precision: 'auto',
  maxImageMib: DEFAULT_IMAGE_LIMITS.maxBytes / MIB,
  maxMegapixels: DEFAULT_IMAGE_LIMITS.maxPixels / 1e6,
  uploadBudgetMib: 128,
  decodeBudgetMib: 1024,
  uploadTimeout: 120,
  shutdownDelay: 3,
  logLevel: 'info',
};

function cleanBasePath(text: string): string {
  const segments = text.split('/').filter(Boolean);
  if (!segments.every((segment) => /^(?!\.+$)[\w.~-]+$/.test(segment))) {
    throw new UserError(`The base path "${text}" may hold only letters, digits, slashes and - _ . ~`);
  }
  return segments.map((segment) => `/${segment}`).join('');
}

export function resolveSettings(options: ServerOptions): Settings {
  // An empty value is an unset one. Node would take an empty host to mean every network interface.
  const given: ServerOptions = Object.fromEntries(
    Object.entries(options).filter(([, value]) => value !== undefined && value !== ''),
  );
  const settings = { ...DEFAULT_SETTINGS, ...given };
  if (settings.port > 65535) throw new UserError(`There is no port ${settings.port}: the highest is 65535`);
  return {
    ...settings,
    basePath: cleanBasePath(settings.basePath),
    defaultModel: given.defaultModel ?? (given.models ? undefined : 'fashion'),
  };
}
