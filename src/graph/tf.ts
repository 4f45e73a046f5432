// TensorFlow.js, set up for tracing. Everything that needs it imports it from here.
import '@tensorflow/tfjs-backend-cpu';
// tfjs-core ships its gradients unregistered, and this is the smallest package that registers them under Node.
import '@tensorflow/tfjs-layers';
import * as tf from '@tensorflow/tfjs-core';

// Silences the advertisement for tfjs-node.
tf.enableProdMode();
void tf.setBackend('cpu');

export { tf };

/** The result of `compute`, as a constant to differentiation. */
export function detached<T extends tf.Tensor>(compute: () => T): T {
  return tf.customGrad(() => ({ value: tf.clone(compute()), gradFunc: () => [] }))();
}

/** Runs `work` on another backend. Switching to one that needs no asynchronous set-up takes effect at once. */
export function onBackend<T>(name: string, work: () => T): T {
  const previous = tf.getBackend();
  void tf.setBackend(name);
  try {
    return work();
  } finally {
    void tf.setBackend(previous);
  }
}
