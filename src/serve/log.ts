import { destination, type Logger, pino } from 'pino';
import type { Settings } from './settings.js';

export function createLog({ logLevel }: Settings): Logger {
  return pino({ level: logLevel, formatters: { level: (level) => ({ level }) } }, destination(2));
}
