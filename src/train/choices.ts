// The names users choose from. They stand apart so that the command line can list them without loading TensorFlow.js.

import { PRETRAINED_NAMES } from './backbones/index.js';

const NETWORK_NAMES = ['resnet10', 'resnet20', 'resnet18', 'resnet34', 'resnet34x2'] as const;

export const METHOD_NAMES = ['plood', 'd2cnn', 'proden', 'papi', 'cavl', 'dcnn'] as const;
export const BACKBONE_NAMES = [...NETWORK_NAMES, ...PRETRAINED_NAMES] as const;
export const RECIPE_NAMES = ['default', 'paper'] as const;
export const SCREEN_NAMES = ['pe+distance', 'pe'] as const;
export const ENGINE_NAMES = ['onnx', 'tensorflow'] as const;
export const AUGMENTATION_NAMES = ['none', 'weak', 'strong'] as const;

export type MethodName = (typeof METHOD_NAMES)[number];
/** A network that trains from scratch. */
export type NetworkName = (typeof NETWORK_NAMES)[number];
export type EngineName = (typeof ENGINE_NAMES)[number];
