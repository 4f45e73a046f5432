import type { Kernel, Value } from '../emitter.js';
import { sizeOf } from '../graph.js';
import type { tf } from '../tf.js';
import { type Geometry, geometryOf, windowOf } from './geometry.js';

function poolGeometry(x: Value, attributes: tf.MaxPoolAttrs): Geometry {
  const [height, width = height] = [attributes.filterSize].flat();
  return geometryOf(x.shape, [height, width, x.shape[3], x.shape[3]], attributes);
}

export const poolingKernels: Record<string, Kernel> = {
  MaxPool: (emit, { x }, attributes: tf.MaxPoolAttrs) => {
    const geometry = poolGeometry(x, attributes);
    const layout = emit.imageLayout(geometry.inChannels);
    const name = emit.addFor(layout, 'MaxPool', [emit.as(layout, x)], windowOf(geometry));
    return { ...x, name, shape: geometry.outShape, layout };
  },
  MaxPoolGrad: (emit, { dy, input }, attributes: tf.MaxPoolGradAttrs) => {
    const window = windowOf(poolGeometry(input, attributes));
    const [, winners] = emit.graph.addNode(
      { op: 'MaxPool', inputs: [emit.as('planar', input)], attributes: window },
      2,
    );
    const zeros = emit.add('ConstantOfShape', [emit.graph.integers([sizeOf(input.shape)])]);
    const operands = [zeros, emit.reshape(winners, [-1]), emit.reshape(emit.as('planar', dy), [-1])];
    const [n, h, w, c] = input.shape;
    const name = emit.reshape(emit.add('ScatterElements', operands, { reduction: 'add' }), [n, c, h, w]);
    return { ...input, name, layout: 'planar' };
  },
};
