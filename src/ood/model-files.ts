// The file of a model that `serve` would run, with the fp32 file behind it.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type FileChoice, openChosenFile } from '../model/choose-file.js';
import { MODEL_FILES } from '../model/metadata.js';
import { type ModelFile, readModelFile } from '../model/model-file.js';
import { openPredictor } from '../model/predictor.js';
import type { Device } from '../runtime/session.js';

export interface ModelFiles {
  /** It has passed its self-test on `device`. */
  file: ModelFile;
  device: Device;
  /** `file` itself, or the file that it was quantised from. An int8 file alone has none. */
  fp32?: ModelFile;
}

export async function selfTested(file: ModelFile, device: Device): Promise<ModelFiles> {
  await (await openPredictor(file, device, 1)).close();
  return { file, device };
}

export async function chooseModelFiles(path: string, choice: FileChoice): Promise<ModelFiles> {
  const chosen = await openChosenFile(path, choice, selfTested);
  const { precision, quantisation } = chosen.file.metadata;
  if (precision === 'fp32') return { ...chosen, fp32: chosen.file };
  const beside = join(dirname(chosen.file.path), MODEL_FILES.fp32);
  const fp32 = existsSync(beside) ? await readModelFile(beside) : undefined;
  return fp32?.sha256 === quantisation?.sourceSha256 ? { ...chosen, fp32 } : chosen;
}
