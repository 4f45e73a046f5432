import type { Device } from '../../runtime/session.js';
import type { EngineName } from '../choices.js';
import type { Engine } from './engine.js';
import { openOnnxEngine } from './onnx.js';
import { openTensorflowEngine } from './tensorflow.js';

export const ENGINES: Record<EngineName, (device: Device) => Promise<Engine>> = {
  onnx: openOnnxEngine,
  tensorflow: openTensorflowEngine,
};
