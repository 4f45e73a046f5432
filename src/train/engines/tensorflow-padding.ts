// tfjs-node's windowed kernels know only 'valid' and 'same' padding, and 'same' is lopsided at stride 2.
// These wrappers add padding by a number of pixels, which the networks use.
import { tf } from '../../graph/tf.js';

/** For each kernel: the image input to pad and with what, and whether the result has the padded shape. */
const WINDOWED: Record<string, { image?: string; fill?: number; crop?: boolean }> = {
  Conv2D: { image: 'x' },
  Conv2DBackpropFilter: { image: 'x' },
  Conv2DBackpropInput: { crop: true },
  MaxPool: { image: 'x', fill: Number.NEGATIVE_INFINITY },
  MaxPoolGrad: { image: 'input', fill: Number.NEGATIVE_INFINITY, crop: true },
};

export function addPixelPadding(backendName: string): void {
  for (const [kernelName, { image, fill = 0, crop }] of Object.entries(WINDOWED)) {
    const { kernelFunc: native } = tf.getKernel(kernelName, backendName);
    const kernelFunc: tf.KernelFunc = (call) => {
      const { pad, inputShape } = call.attrs as unknown as tf.Conv2DBackpropInputAttrs;
      if (typeof pad !== 'number') return native(call);
      const margins = [0, pad, pad, 0];
      return tf.tidy(() => {
        const inputs = { ...call.inputs };
        if (image)
          inputs[image] = tf.pad(
            inputs[image] as tf.Tensor,
            margins.map((margin) => [margin, margin]),
            fill,
          );
        const attrs = {
          ...call.attrs,
          pad: 'valid',
          inputShape: inputShape?.map((dim, axis) => dim + 2 * margins[axis]),
        };
        const result = native({ ...call, inputs, attrs }) as tf.Tensor;
        return crop
          ? tf.slice(
              result,
              margins,
              result.shape.map((dim, axis) => dim - 2 * margins[axis]),
            )
          : result;
      });
    };
    tf.unregisterKernel(kernelName, backendName);
    tf.registerKernel({ kernelName, backendName, kernelFunc });
  }
}
