// ResNet-18 as trained on ImageNet by recipe A1 of "ResNet strikes back" (Wightman et al., 2021).
import { shrinkingStem, standardResnet } from '../networks/resnet.js';
import { type Backbone, filterOf, imagenetColours } from './backbone.js';

/** timm's names for the convolution and the batch norm of each part. */
const MODULES: Record<string, string[]> = {
  stem: ['conv1', 'bn1'],
  first: ['conv1', 'bn1'],
  second: ['conv2', 'bn2'],
  shortcut: ['downsample.0', 'downsample.1'],
};
const NORM_PARAMETERS: Record<string, string> = {
  gamma: 'weight',
  beta: 'bias',
  mean: 'running_mean',
  variance: 'running_var',
};

export const backbone: Backbone = {
  hub: {
    repository: 'timm/resnet18.a1_in1k',
    revision: '491b427b45c94c7fb0e78b5474cc919aff584bbf',
    sha256: '80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612',
  },
  defaultSize: 224,
  sizeStep: 1,
  finetunes: true,
  load: (weights) => ({
    network: standardResnet(weights.get('conv1.weight').shape[0], [2, 2, 2, 2], (layers, pixels, filters) =>
      shrinkingStem(layers, imagenetColours(pixels), filters),
    ),
    parameter(name, shape) {
      const [, stage, block, part, kind] = /^(?:stage(\d)\/block(\d)\/)?(\w+)\/(\w+)$/.exec(name) as string[];
      const prefix = stage ? `layer${stage}.${Number(block) - 1}.` : '';
      const [convolution, norm] = MODULES[part];
      if (kind === 'filter') return filterOf(weights, `${prefix}${convolution}.weight`, shape);
      return weights.get(`${prefix}${norm}.${NORM_PARAMETERS[kind]}`, shape).data;
    },
  }),
};
