// The model folder: what may be written there, and in which order.
import { existsSync, realpathSync } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { UserError } from '../errors.js';
import { MODEL_FILES } from '../model/metadata.js';
import { checkWritableFolder } from '../writable-folder.js';

const CHECKPOINT = 'checkpoint.safetensors';
/** In writing order. The fp32 model comes last, because a folder counts as a model once it is there. */
const RESULTS = ['labels.csv', 'report.html', MODEL_FILES.int8, MODEL_FILES.fp32] as const;

export type ResultFiles = Partial<Record<(typeof RESULTS)[number], string | Uint8Array>>;

export interface FolderOptions {
  out: string;
  labels?: string;
  /** Continues from the folder's checkpoint, if it has one. */
  resume?: boolean;
  /** Allows a model or checkpoint in the folder to be replaced. */
  overwrite?: boolean;
}

export function checkpointPath(out: string): string {
  return join(out, CHECKPOINT);
}

/** Refuses a folder where the run would destroy something. Returns whether there is a checkpoint to resume. */
export function checkFolder({ out, labels, resume, overwrite }: FolderOptions): boolean {
  checkWritableFolder(out);
  const present = RESULTS.map((name) => join(out, name)).filter(existsSync);
  if (labels && present.some((path) => realpathSync(path) === realpathSync(labels))) {
    throw new UserError(
      `Training would write its results over the label file ${labels}. Choose another --out folder.`,
    );
  }
  const interrupted = existsSync(checkpointPath(out));
  if (interrupted && resume) return true;
  if (interrupted && !overwrite) {
    throw new UserError(
      `${out} holds an unfinished run. Continue it with --resume, or start again with --overwrite.`,
    );
  }
  if (present.length > 0 && !overwrite) {
    throw new UserError(
      `${present.at(-1)} already exists. Choose another --out folder, or replace it with --overwrite.`,
    );
  }
  return false;
}

export async function writeResults(out: string, files: ResultFiles): Promise<void> {
  await mkdir(out, { recursive: true });
  for (const name of RESULTS) {
    const content = files[name];
    if (content === undefined) await rm(join(out, name), { force: true });
    else await writeFileAtomic(join(out, name), typeof content === 'string' ? content : Buffer.from(content));
  }
}

/** Also removes the half-written temporary copies that a killed run leaves. */
export async function removeCheckpoint(out: string): Promise<void> {
  for (const name of await readdir(out)) {
    if (name.replace(/\.\d+$/, '') === CHECKPOINT) await rm(join(out, name));
  }
}
