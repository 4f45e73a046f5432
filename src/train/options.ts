import type { DeviceRequest } from '../runtime/device.js';
import type { EngineName } from './choices.js';
import type { FolderOptions } from './output-folder.js';
import type { TrainingProgress } from './progress.js';
import type { Settings } from './settings.js';
import type { OnTask } from './task-progress.js';

export interface TrainOptions extends FolderOptions, Partial<Settings> {
  /** A folder or archive. */
  images: string;
  /** A folder with the pretrained backbone's `model.safetensors`. By default it comes from the Hugging Face hub. */
  weights?: string;
  /** Default `onnx`. */
  engine?: EngineName;
  /** Default `auto`. */
  device?: DeviceRequest;
  /** The most time between checkpoints. Default 30. */
  checkpointSeconds?: number;
  /** Gets what the user should know: the device, faults in the data, and the settings chosen. */
  log?: (message: string) => void;
  /** Called after each step of training a whole network. */
  onProgress?: (progress: TrainingProgress) => void;
  /** Called as images are read, weights downloaded, features extracted and heads fitted. */
  onTask?: OnTask;
}
