// A backbone's weights file, from the Hugging Face hub or from the user's own folder.
import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DownloadError, download } from '../../download.js';
import { UserError } from '../../errors.js';
import { decodeSafetensors } from '../../safetensors.js';
import type { OnTask } from '../task-progress.js';
import type { HubFile, Weights } from './backbone.js';

const FILE = 'model.safetensors';
const HUB = 'https://huggingface.co';

/** The weights file that `--weights` names, itself or by its folder. */
export function localWeights(path: string): string {
  const file = existsSync(path) && statSync(path).isDirectory() ? join(path, FILE) : path;
  if (!existsSync(file))
    throw new UserError(`${file} does not exist. --weights takes a folder with ${FILE}.`);
  return file;
}

export async function downloadWeights(
  { repository, revision, sha256 }: HubFile,
  onTask?: OnTask,
): Promise<string> {
  const endpoint = (process.env.HF_ENDPOINT || HUB).replace(/\/+$/, '');
  if (!/^https?:\/\//i.test(endpoint) || !URL.canParse(endpoint))
    throw new UserError(`HF_ENDPOINT is "${endpoint}", which is not an address such as ${HUB}.`);
  const path = `${repository}/resolve/${revision}/${FILE}`;
  try {
    return await download({
      url: `${endpoint}/${path}`,
      checksum: `sha256:${sha256}`,
      onProgress: (received, total) =>
        onTask?.({
          task: `Downloading ${repository}`,
          done: received / 1e6,
          total: total && total / 1e6,
          unit: 'MB',
        }),
    });
  } catch (error) {
    if (!(error instanceof DownloadError)) throw error;
    throw new DownloadError(`${error.message}
Other ways forward:
  fetch ${HUB}/${path} elsewhere, and name its folder with --weights
  set HF_ENDPOINT to a mirror of the hub
  train from scratch, which needs far more images, with --backbone resnet10`);
  }
}

/** `repository` says, in errors, what the file should have been. */
export async function readWeights(file: string, repository: string): Promise<Weights> {
  const bytes = await readFile(file);
  const { tensors } = decodeSafetensors(bytes, file);
  const misfit = (fault: string): UserError =>
    new UserError(
      `${file} does not hold the weights of ${repository}: ${fault}. Check --weights and --backbone.`,
    );
  return {
    sha256: createHash('sha256').update(bytes).digest('hex'),
    has: (name) => name in tensors,
    get(name, shape) {
      const tensor = tensors[name];
      if (!tensor) throw misfit(`it has no float32 tensor ${name}`);
      if (shape && `${shape}` !== `${tensor.shape}`)
        throw misfit(`${name} is [${tensor.shape}], not [${shape}]`);
      return tensor;
    },
  };
}
