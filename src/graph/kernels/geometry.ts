import type { Node } from '../graph.js';
import { tf } from '../tf.js';

export type Geometry = tf.backend_util.Conv2DInfo;

type Shape4 = [number, number, number, number];
type WindowAttributes = Pick<tf.Conv2DAttrs, 'strides' | 'pad' | 'dimRoundingMode'> &
  Partial<Pick<tf.Conv2DAttrs, 'dilations' | 'dataFormat'>>;

export function geometryOf(input: number[], filter: number[], attributes: WindowAttributes): Geometry {
  const { strides, pad, dimRoundingMode, dilations = 1, dataFormat = 'NHWC' } = attributes;
  if (dataFormat !== 'NHWC' || [dilations].flat().some((dilation) => dilation !== 1)) {
    throw new Error('The ONNX tracer supports Conv2D only on NHWC images and without dilation');
  }
  return tf.backend_util.computeConv2DInfo(
    input as Shape4,
    filter as Shape4,
    strides,
    1,
    pad,
    dimRoundingMode,
  );
}

/** Top, left, bottom and right. The last two end where the last window does, so they can be negative. */
export function padsOf(geometry: Geometry): number[] {
  const { top, left } = geometry.padInfo;
  return [
    top,
    left,
    (geometry.outHeight - 1) * geometry.strideHeight + geometry.filterHeight - geometry.inHeight - top,
    (geometry.outWidth - 1) * geometry.strideWidth + geometry.filterWidth - geometry.inWidth - left,
  ];
}

/** The attributes that ONNX's Conv and MaxPool share. */
export function windowOf(geometry: Geometry): Node['attributes'] {
  return {
    kernel_shape: [geometry.filterHeight, geometry.filterWidth],
    strides: [geometry.strideHeight, geometry.strideWidth],
    pads: padsOf(geometry).map((amount) => Math.max(amount, 0)),
  };
}
