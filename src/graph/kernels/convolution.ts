// Convolution and its two gradients, in standard operators. blocked-convolution.ts has the faster x86 forms.
import { type Emitter, type Kernel, plainValue, type Value } from '../emitter.js';
import type { tf } from '../tf.js';
import { blockedFilter, blockedFilterGradient, blockedInputGradient } from './blocked-convolution.js';
import { type Geometry, geometryOf, padsOf, windowOf } from './geometry.js';

function standardFilter(emit: Emitter, filter: Value): string {
  return emit.transpose(emit.plain(filter), [3, 2, 0, 1]);
}

/** Blocked kernels need whole blocks of outputs, and either whole blocks of inputs or less than one. */
function runsBlocked(emit: Emitter, { inChannels, outChannels }: Geometry): boolean {
  const takesInput = inChannels < emit.block || emit.imageLayout(inChannels) === 'blocked';
  return takesInput && emit.imageLayout(outChannels) === 'blocked';
}

function standardInputGradient(emit: Emitter, dy: Value, filter: Value, geometry: Geometry): Value {
  const { strideHeight, strideWidth, inShape } = geometry;
  const [top, left, bottom, right] = padsOf(geometry);
  const operands = [emit.as('planar', dy), standardFilter(emit, filter)];
  const whole = emit.add('ConvTranspose', operands, { strides: [strideHeight, strideWidth] });
  const name = emit.pad(whole, [0, 0, -top, -left], [0, 0, -bottom, -right]);
  return { name, shape: inShape, dtype: 'float32', layout: 'planar' };
}

/** One matrix product for each tap, which beats a convolution with swapped axes. */
function standardFilterGradient(emit: Emitter, x: Value, dy: Value, geometry: Geometry): string {
  const { filterHeight, filterWidth, strideHeight, strideWidth, outHeight, outWidth } = geometry;
  const [top, left, bottom, right] = padsOf(geometry);
  const padded = emit.pad(emit.plain(x), [0, top, left, 0], [0, bottom, right, 0]);
  const errors = emit.reshape(emit.plain(dy), [-1, geometry.outChannels]);
  const taps = Array.from({ length: filterHeight * filterWidth }, (_, tap) => {
    const [row, column] = [Math.floor(tap / filterWidth), tap % filterWidth];
    const ends = [row + (outHeight - 1) * strideHeight + 1, column + (outWidth - 1) * strideWidth + 1];
    const seen = emit.slice(padded, [1, 2], [row, column], ends, [strideHeight, strideWidth]);
    return emit.add('Gemm', [emit.reshape(seen, [-1, geometry.inChannels]), errors], { transA: 1 });
  });
  return emit.reshape(emit.add('Concat', taps, { axis: 0 }), geometry.filterShape);
}

export const convolutionKernels: Record<string, Kernel> = {
  Conv2D: (emit, { x, filter }, attributes: tf.Conv2DAttrs) => {
    const geometry = geometryOf(x.shape, filter.shape, attributes);
    const layout = runsBlocked(emit, geometry) ? 'blocked' : 'planar';
    const operands =
      layout === 'blocked'
        ? [emit.as(emit.imageLayout(geometry.inChannels), x), blockedFilter(emit, filter)]
        : [emit.as('planar', x), standardFilter(emit, filter)];
    const name = emit.addFor(layout, 'Conv', operands, windowOf(geometry));
    return { name, shape: geometry.outShape, dtype: 'float32', layout };
  },
  Conv2DBackpropInput: (emit, { dy, filter }, attributes: tf.Conv2DBackpropInputAttrs) => {
    const geometry = geometryOf(attributes.inputShape, filter.shape, attributes);
    return (
      blockedInputGradient(emit, dy, filter, geometry) ?? standardInputGradient(emit, dy, filter, geometry)
    );
  },
  Conv2DBackpropFilter: (emit, { x, dy }, attributes: tf.Conv2DBackpropFilterAttrs) => {
    const geometry = geometryOf(x.shape, attributes.filterShape, attributes);
    const gradient = runsBlocked(emit, geometry) ? blockedFilterGradient : standardFilterGradient;
    return plainValue(gradient(emit, x, dy, geometry), attributes.filterShape);
  },
};
