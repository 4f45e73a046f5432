import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../errors.js';
import { isFolder, isModelFolder, modelName } from '../model/model-path.js';

export interface FoundModels {
  /** In the order of the models' names. */
  paths: string[];
  defaultModel: string;
}

function modelsInside(folder: string): string[] {
  // Hidden entries are litter, or the bookkeeping of a Kubernetes volume.
  return readdirSync(folder)
    .filter((entry) => !entry.startsWith('.'))
    .map((entry) => join(folder, entry))
    .filter((path) => isModelFolder(path) || path.endsWith('.onnx'));
}

/** `root` is one model, or a folder that holds model folders and .onnx files. */
export function findModels(root: string, defaultModel?: string): FoundModels {
  const paths = isFolder(root) && !isModelFolder(root) ? modelsInside(root) : [root];
  if (paths.length === 0) throw new UserError(`${root} holds no model folder and no .onnx file`);
  paths.sort((a, b) => modelName(a).localeCompare(modelName(b), 'en'));
  const names = paths.map(modelName);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new UserError(`${root} holds two models named "${repeated}"`);
  if (defaultModel && !names.includes(defaultModel)) {
    throw new UserError(
      `The default model "${defaultModel}" is not in ${root}, which has: ${names.join(', ')}`,
    );
  }
  return { paths, defaultModel: defaultModel ?? names[0] };
}
