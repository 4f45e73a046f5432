import type { NetworkName } from '../choices.js';
import type { Network } from './layers.js';
import { resnet, standardResnet } from './resnet.js';

export const NETWORKS: Record<NetworkName, Network> = {
  // Wide and shallow: a CPU spends its time on it in large convolutions, not in passes over memory.
  resnet10: resnet(32, [
    { filters: 64, blocks: 2, stride: 2 },
    { filters: 128, blocks: 2, stride: 2 },
  ]),
  resnet20: standardResnet(16, [3, 3, 3]),
  resnet18: standardResnet(64, [2, 2, 2, 2]),
  resnet34: standardResnet(64, [3, 4, 6, 3]),
  resnet34x2: standardResnet(128, [3, 4, 6, 3]),
};
