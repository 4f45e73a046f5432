// What the CUDA provider needs. onnxruntime's own exception says only that some library failed to load.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

export const CUDA_REQUIREMENTS = 'It needs an NVIDIA GPU, CUDA 13 and cuDNN 9; see docs/gpu.md.';

/** The usual state of a machine with no GPU, as against a provider that is there and fails. */
export class NoCudaProvider extends Error {}

/** Throws, with the command that installs it, unless the provider lies where onnxruntime-node looks for it. */
export function requireCudaProvider(): void {
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    throw new NoCudaProvider('onnxruntime-node has a CUDA provider only for Linux on x64');
  }
  const root = dirname(createRequire(import.meta.url).resolve('onnxruntime-node/package.json'));
  if (!existsSync(join(root, 'bin/napi-v6/linux/x64/libonnxruntime_providers_cuda.so'))) {
    const install = `ONNXRUNTIME_NODE_INSTALL=true node "${join(root, 'script/install.js')}"`;
    throw new NoCudaProvider(`onnxruntime's CUDA provider is not installed (to fetch it, run: ${install})`);
  }
}
