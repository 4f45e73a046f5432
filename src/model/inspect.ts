// What a model is, and how fast it runs on this machine.

import { pixelBytes } from '../image/preprocessing.js';
import { percent } from '../percent.js';
import type { ModelMetadata } from './metadata.js';
import type { Model } from './model.js';
import { lowestFalseAlarmRate } from './result.js';

export interface Inspection
  extends Pick<Model, 'name' | 'version' | 'path' | 'device'>,
    Omit<ModelMetadata, 'selfTest'> {
  /** The model alone, without decoding. */
  speed: { oneImageMs: number; imagesPerSecond: number };
}

const TIMING_MS = 400;

/** Calls of `count` images, one after another. */
async function millisecondsAnImage(model: Model, count: number): Promise<number> {
  const pixels = new Uint8Array(count * pixelBytes(model.metadata.preprocessing));
  const start = performance.now();
  let images = 0;
  for (; performance.now() - start < TIMING_MS; images += count) await model.predict(pixels, count);
  return (performance.now() - start) / images;
}

export async function inspectModel(model: Model): Promise<Inspection> {
  const { name, version, path, device } = model;
  const { selfTest: _, ...metadata } = model.metadata;
  const oneImageMs = await millisecondsAnImage(model, 1);
  const bulk = Math.min(1024, Math.max(16, 64 * Math.round(TIMING_MS / oneImageMs / 64)));
  const imagesPerSecond = 1000 / (await millisecondsAnImage(model, bulk));
  return { name, version, path, device, ...metadata, speed: { oneImageMs, imagesPerSecond } };
}

export function formatInspection(facts: Inspection): string {
  const { preprocessing, quantisation, screen, validation, speed } = facts;
  const { width, height, channels, fit } = preprocessing;
  const agreement =
    quantisation &&
    `; agreed with fp32 on ${percent(quantisation.labelAgreement)} of labels and ${percent(quantisation.flagAgreement)} of flags`;
  const rows = {
    Model: `${facts.name}, version ${facts.version}`,
    File: facts.path,
    Precision: `${facts.precision}${agreement ?? ''}`,
    Input: `${width}×${height} ${channels === 1 ? 'grey' : 'colour'}, fitted by ${fit}`,
    // Quoted, since a label may hold a comma or a terminal's control codes.
    Labels: facts.labels.map((label) => JSON.stringify(label)).join(', '),
    Training: Object.entries(facts.training)
      .map(([setting, value]) => `${setting} ${value}`)
      .join(', '),
    Validation: `${validation.images} images, covering rate ${percent(validation.coveringRate)}, approximated accuracy ${percent(validation.approximatedAccuracy)}`,
    Screen: `${screen.score}, calibrated on ${screen.calibrationImages} images`,
    'False alarms': `${validation.falseAlarmRange.map(percent).join(' to ')} at the default rate; the lowest rate is 1/${Math.round(1 / lowestFalseAlarmRate(facts))}`,
    'Self-test': `passed on ${facts.device}`,
    Speed: `${speed.oneImageMs.toFixed(2)} ms for one image, ${Math.round(speed.imagesPerSecond)} images/s in batches`,
  };
  return Object.entries(rows)
    .map(([title, text]) => `${title.padEnd(14)}${text}`)
    .join('\n');
}
