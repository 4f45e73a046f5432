import type { Program } from '../../graph/tracer.js';
import type { Device, Session } from '../../runtime/session.js';

/** A thin executor of TensorFlow.js functions. Methods and networks never know which one runs them. */
export interface Engine {
  device: Device;
  /** `concurrency` is how many runs will be started together. */
  compile(program: Program, concurrency: number): Promise<Session>;
}
