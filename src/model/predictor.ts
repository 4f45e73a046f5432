// A model file that is running and has passed its self-test: pixels in, outputs out.
import { messageOf, UserError } from '../errors.js';
import { pixelBytes } from '../image/preprocessing.js';
import type { Device } from '../runtime/session.js';
import { type Batcher, createBatcher } from './batcher.js';
import type { ModelMetadata, ModelOutputs } from './metadata.js';
import type { ModelFile } from './model-file.js';
import { joinOutputs, outputRows } from './outputs.js';
import { openRunner, type Runner } from './runner.js';
import { SELF_TEST_IMAGES, selfTestFault, selfTestPixels } from './self-test.js';

export interface Predictor extends Batcher {
  /** Outputs for any number of preprocessed images, laid end to end in `pixels`. */
  predict(pixels: Uint8Array, count: number): Promise<ModelOutputs>;
}

function createPredictor(runner: Runner, { preprocessing }: ModelMetadata): Predictor {
  const batcher = createBatcher(runner);
  const imageBytes = pixelBytes(preprocessing);

  async function predict(pixels: Uint8Array, count: number): Promise<ModelOutputs> {
    if (!Number.isInteger(count) || pixels.length !== count * imageBytes) {
      throw new UserError(`Expected ${count} images of ${imageBytes} bytes each, not ${pixels.length} bytes`);
    }
    const size = Math.min(runner.batchSize, Math.ceil(count / runner.lanes));
    const parts: ModelOutputs[] = [];
    let next = 0;
    const feed = async (): Promise<void> => {
      while (next < count) {
        const start = next;
        const rows = Math.min(size, count - start);
        next += rows;
        const { outputs, first } = await batcher.submit(
          pixels.subarray(start * imageBytes, (start + rows) * imageBytes),
          rows,
        );
        parts[start / size] = outputRows(outputs, first, rows);
      }
    };
    // Two batches a lane keep it busy, and other callers never queue behind the whole job.
    await Promise.all(Array.from({ length: 2 * runner.lanes }, feed));
    return joinOutputs(parts);
  }

  return { ...batcher, predict };
}

export async function openPredictor(file: ModelFile, device: Device, cores: number): Promise<Predictor> {
  const { metadata } = file;
  let predictor: Predictor | undefined;
  try {
    predictor = createPredictor(await openRunner(file, device, cores), metadata);
    const outputs = await predictor.predict(selfTestPixels(metadata.preprocessing), SELF_TEST_IMAGES);
    const fault = selfTestFault(metadata, outputs);
    if (fault) throw new UserError(`${file.path} fails its self-test on this machine: ${fault}`);
    if (outputs.probabilities.length !== SELF_TEST_IMAGES * metadata.labels.length) {
      throw new UserError(`${file.path} is damaged: its labels do not match its probabilities`);
    }
    return predictor;
  } catch (cause) {
    await predictor?.close();
    // On CUDA the fault is the device's, and is reported as such.
    if (cause instanceof UserError || device === 'cuda') throw cause;
    throw new UserError(`${file.path} cannot be run: ${messageOf(cause)}`, { cause });
  }
}
