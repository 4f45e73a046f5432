// A run's state on disk. docs/training.md describes the format.
import { readFile } from 'node:fs/promises';
import writeFileAtomic from 'write-file-atomic';
import { UserError } from '../errors.js';
import { decodeSafetensors, encodeSafetensors } from '../safetensors.js';
import type { Settings } from './settings.js';
import type { TrainingState } from './state.js';

const CHECKPOINT_VERSION = 1;

export interface Checkpoint {
  settings: Settings;
  /** Of the images and labels, and of a frozen backbone's weights. */
  fingerprint: string;
  state: TrainingState;
}

export async function writeCheckpoint(
  path: string,
  { state: { arrays, ...counters }, ...run }: Checkpoint,
): Promise<void> {
  const tensors = Object.fromEntries(
    Object.entries(arrays).map(([name, data]) => [name, { shape: [data.length], data }]),
  );
  const metadata = { oodscreen: JSON.stringify({ version: CHECKPOINT_VERSION, ...run, counters }) };
  await writeFileAtomic(path, encodeSafetensors({ tensors, metadata }));
}

export async function readCheckpoint(path: string): Promise<Checkpoint> {
  const { tensors, metadata } = decodeSafetensors(await readFile(path), path);
  const { version, settings, fingerprint, counters } = JSON.parse(metadata.oodscreen ?? '{}');
  if (version === undefined) throw new UserError(`${path} is not an oodscreen checkpoint.`);
  if (version > CHECKPOINT_VERSION)
    throw new UserError(`${path} was written by a newer oodscreen. Upgrade to resume it.`);
  const arrays = Object.fromEntries(Object.entries(tensors).map(([name, { data }]) => [name, data]));
  return { settings, fingerprint, state: { ...counters, arrays } };
}

/** A resumed run keeps its settings. Repeating one is fine; changing one is not. */
export function resumedSettings({ settings }: Checkpoint, given: Partial<Settings>): Settings {
  for (const [name, stored] of Object.entries(settings)) {
    const value = given[name as keyof Settings];
    if (value !== undefined && value !== stored) {
      throw new UserError(
        `The run to resume has ${name} ${stored}, not ${value}. Leave the option out, or start again with --overwrite.`,
      );
    }
  }
  return settings;
}

export function checkFingerprint(checkpoint: Checkpoint, fingerprint: string): void {
  if (checkpoint.fingerprint !== fingerprint) {
    throw new UserError(
      'The images, labels or pretrained weights have changed since the checkpoint. Put them back, or start again with --overwrite.',
    );
  }
}

/** Copies the checkpoint into a fresh state, whose arrays worker threads share. */
export function restore(state: TrainingState, checkpoint: Checkpoint, fingerprint: string): void {
  checkFingerprint(checkpoint, fingerprint);
  const { arrays, ...counters } = checkpoint.state;
  Object.assign(state, counters);
  for (const [name, values] of Object.entries(state.arrays)) {
    const stored = arrays[name as keyof typeof arrays];
    if (stored?.length !== values.length)
      throw new UserError(`The checkpoint is damaged: its ${name} do not fit the network.`);
    values.set(stored);
  }
}
