// What the supervisor and its workers say to each other.
import type { FoundModels } from './find-models.js';
import type { ModelInfo } from './registry.js';
import type { Settings } from './settings.js';
import type { LoanGrant, LoanRequest } from './shared-budgets.js';

export interface WorkerPlan {
  settings: Settings;
  found: FoundModels;
  /** The most workers that share the budgets. */
  workers: number;
}

export interface WorkerReport {
  models: Pick<ModelInfo, 'name' | 'version' | 'device' | 'precision'>[];
  /** Why CUDA or an int8 file was passed over. */
  notes: string[];
}

export type ToWorker =
  | { type: 'start'; plan: WorkerPlan }
  /** Comes with a socket. */
  | { type: 'connection' }
  | { type: 'drain' }
  | { type: 'stop' }
  | LoanGrant;

export type FromWorker =
  | { type: 'ready'; report: WorkerReport }
  | { type: 'failed'; reason: string }
  /** The oldest connection that was sent has arrived. */
  | { type: 'accepted' }
  | LoanRequest;
