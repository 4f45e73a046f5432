// The models that one worker serves.
import { type LoadOptions, loadModel, type Model } from '../model/model.js';
import { lowestFalseAlarmRate } from '../model/result.js';
import type { components } from './api.generated.js';
import type { FoundModels } from './find-models.js';
import { HttpError } from './http-error.js';

export type ModelInfo = components['schemas']['Model'];

export interface Registry {
  models: Model[];
  /** The model of that name, or the default one. */
  get(name?: string): Model;
  describe(model: Model): ModelInfo;
}

export async function loadRegistry(
  { paths, defaultModel }: FoundModels,
  options: LoadOptions,
): Promise<Registry> {
  const models: Model[] = [];
  for (const path of paths) models.push(await loadModel(path, options));
  const byName = new Map(models.map((model) => [model.name, model]));
  return {
    models,
    get(name = defaultModel) {
      const model = byName.get(name);
      if (model) return model;
      throw new HttpError(
        404,
        `There is no model "${name}". This server has: ${[...byName.keys()].join(', ')}`,
      );
    },
    describe: ({ name, version, device, precision, metadata }) => ({
      name,
      version,
      default: name === defaultModel,
      device,
      precision,
      labels: metadata.labels,
      preprocessing: metadata.preprocessing,
      screen: { ...metadata.screen, lowestFalseAlarmRate: lowestFalseAlarmRate(metadata) },
      validation: metadata.validation,
    }),
  };
}
