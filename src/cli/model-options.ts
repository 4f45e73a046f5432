// The options of every command that runs a model.
import { Option } from 'commander';
import { DEVICE_REQUESTS } from '../runtime/device.js';

export function deviceOption(): Option {
  return new Option('--device <device>', 'auto takes CUDA where it works')
    .choices(DEVICE_REQUESTS)
    .default('auto');
}

export function precisionOption(): Option {
  return new Option('--precision <precision>', 'auto takes int8 on a CPU where it passes its self-test')
    .choices(['auto', 'fp32', 'int8'])
    .default('auto');
}
