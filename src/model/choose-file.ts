// Which of a model's files runs, and on which device.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../errors.js';
import { type DeviceRequest, onDevice } from '../runtime/device.js';
import type { Device } from '../runtime/session.js';
import { MODEL_FILES, type Precision } from './metadata.js';
import { type ModelFile, readModelFile } from './model-file.js';
import { isFolder, isModelFolder } from './model-path.js';

export interface FileChoice {
  device: DeviceRequest;
  precision: Precision | 'auto';
  report: (message: string) => void;
}

/** Throws a UserError if the file fails its self-test. */
type Open<T> = (file: ModelFile, device: Device) => Promise<T>;

async function readInt8Beside(fp32: ModelFile, path: string): Promise<ModelFile> {
  const int8 = await readModelFile(path);
  if (int8.metadata.quantisation?.sourceSha256 !== fp32.sha256) {
    throw new UserError(`${path} was not made from the ${MODEL_FILES.fp32} beside it`);
  }
  return int8;
}

function openOnly<T>(file: ModelFile, { device, precision, report }: FileChoice, open: Open<T>): Promise<T> {
  const actual = file.metadata.precision;
  if (precision !== 'auto' && precision !== actual) {
    throw new UserError(`${file.path} is an ${actual} file, but precision ${precision} was asked for`);
  }
  if (actual === 'fp32') return onDevice(device, (chosen) => open(file, chosen), report);
  if (device === 'cuda') throw new UserError(`${file.path} is an int8 file, which runs only on the CPU`);
  return open(file, 'cpu');
}

export async function openChosenFile<T>(path: string, choice: FileChoice, open: Open<T>): Promise<T> {
  if (!isFolder(path)) return openOnly(await readModelFile(path), choice, open);
  if (!isModelFolder(path))
    throw new UserError(`${path} is not a model folder: it has no ${MODEL_FILES.fp32}`);
  const [fp32Path, int8Path] = [join(path, MODEL_FILES.fp32), join(path, MODEL_FILES.int8)];
  if (!existsSync(fp32Path)) return openOnly(await readModelFile(int8Path), choice, open);

  const fp32 = await readModelFile(fp32Path);
  if (choice.precision === 'fp32' || !existsSync(int8Path)) return openOnly(fp32, choice, open);
  if (choice.precision === 'int8') return openOnly(await readInt8Beside(fp32, int8Path), choice, open);

  const openFastest = async (device: Device): Promise<T> => {
    if (device === 'cuda') return open(fp32, device);
    try {
      return await open(await readInt8Beside(fp32, int8Path), device);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      choice.report(`${error.message}. Using ${MODEL_FILES.fp32}.`);
      return open(fp32, device);
    }
  };
  return onDevice(choice.device, openFastest, choice.report);
}
