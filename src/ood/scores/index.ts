import type { Detector } from './detector.js';
import { dml } from './dml.js';
import { energy } from './energy.js';
import { entropy } from './entropy.js';
import { jointEnergy } from './joint-energy.js';
import { knn } from './knn.js';
import { mahalanobis } from './mahalanobis.js';
import { msp } from './msp.js';
import { odin } from './odin.js';
import { pe, pePrinted } from './pe.js';
import { screen } from './screen.js';

export const DETECTORS = {
  screen,
  pe,
  'pe-printed': pePrinted,
  energy,
  'joint-energy': jointEnergy,
  entropy,
  dml,
  msp,
  odin,
  knn,
  mahalanobis,
} satisfies Record<string, Detector>;

export type ScoreName = keyof typeof DETECTORS;
