// Loaded on demand, so that the command line can list the names without TensorFlow.js.
import type { Backbone } from './backbone.js';

export const PRETRAINED = {
  'dinov2-small': () => import('./dinov2.js'),
  'resnet18-imagenet': () => import('./resnet18-imagenet.js'),
} satisfies Record<string, () => Promise<{ backbone: Backbone }>>;

export type PretrainedName = keyof typeof PRETRAINED;

export const PRETRAINED_NAMES = Object.keys(PRETRAINED) as PretrainedName[];

export function isPretrained(name: string | undefined): name is PretrainedName {
  return PRETRAINED_NAMES.includes(name as PretrainedName);
}
