import { messageOf, UserError } from '../errors.js';
import { CUDA_REQUIREMENTS } from './cuda.js';
import type { Device } from './session.js';

export const DEVICE_REQUESTS = ['auto', 'cuda', 'cpu'] as const;

export type DeviceRequest = (typeof DEVICE_REQUESTS)[number];

/** Opens on the device asked for. onnxruntime throws when CUDA is missing, so `auto` tries it and reports why not. */
export async function onDevice<T>(
  request: DeviceRequest,
  open: (device: Device) => Promise<T>,
  report: (message: string) => void,
): Promise<T> {
  if (request === 'cpu') return open('cpu');
  try {
    return await open('cuda');
  } catch (error) {
    const reason = `CUDA is not available: ${messageOf(error).trim()}. ${CUDA_REQUIREMENTS}`;
    if (request === 'cuda') throw new UserError(reason, { cause: error });
    report(`${reason} Using the CPU.`);
    return open('cpu');
  }
}
