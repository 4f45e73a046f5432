import { messageOf, UserError } from '../errors.js';
import { CUDA_REQUIREMENTS, NoCudaProvider } from './cuda.js';
import type { Device } from './session.js';

export const DEVICE_REQUESTS = ['auto', 'cuda', 'cpu'] as const;

export type DeviceRequest = (typeof DEVICE_REQUESTS)[number];

/** Opens on the device asked for. onnxruntime throws when CUDA is missing, so `auto` tries it and reports why not. */
export async function onDevice<T>(
  request: DeviceRequest,
  open: (device: Device) => Promise<T>,
  report: (message: string) => void,
): Promise<T> {
  if (!DEVICE_REQUESTS.includes(request))
    throw new UserError(`There is no device "${request}". Choose from ${DEVICE_REQUESTS.join(', ')}.`);
  if (request === 'cpu') return open('cpu');
  try {
    return await open('cuda');
  } catch (error) {
    const reason = `CUDA is not available: ${messageOf(error).trim().replace(/\.$/, '')}. ${CUDA_REQUIREMENTS}`;
    if (request === 'cuda') throw new UserError(reason, { cause: error });
    // Before the report, since a fault that the CPU shares has nothing to do with CUDA.
    const opened = await open('cpu');
    report(
      error instanceof NoCudaProvider
        ? 'Using the CPU. For an NVIDIA GPU, --device cuda says what is missing.'
        : `${reason} Using the CPU.`,
    );
    return opened;
  }
}
