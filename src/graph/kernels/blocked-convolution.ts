// Convolution and its gradients on onnxruntime's blocked kernels. onnxruntime picks those itself only for
// constant filters, so a training graph has to lay its filters out and call them directly.
// A blocked filter is [O / block, I / block, H, W, block of I, block of O], declared as OIHW.
// With fewer than a block of input channels, the input is planar and the block of I is 1.
import { BLOCKED_DOMAIN, type Emitter, type Value } from '../emitter.js';
import { type Geometry, padsOf } from './geometry.js';

function inputBlock(emit: Emitter, channels: number): number {
  return channels < emit.block ? 1 : emit.block;
}

export function blockedFilter(emit: Emitter, filter: Value): string {
  const [height, width, inputs, outputs] = filter.shape;
  const inBlock = inputBlock(emit, inputs);
  const dims = [height * width, inputs / inBlock, inBlock, outputs / emit.block, emit.block];
  return emit.rearrange(emit.plain(filter), dims, [3, 1, 0, 2, 4], [outputs, inputs, height, width]);
}

interface Phase {
  /** The filter taps that reach this phase, last first. */
  taps: number[];
  before: number;
  after: number;
}

/** Along one axis, input positions fall into `stride` phases, each a plain convolution of dy with some taps. */
function phasesOf(stride: number, filterSize: number, pad: number, inSize: number, outSize: number): Phase[] {
  return Array.from({ length: stride }, (_, phase) => {
    const taps = [...Array(filterSize).keys()].filter((tap) => (phase + pad - tap) % stride === 0).reverse();
    if (taps.length === 0) return { taps, before: 0, after: 0 };
    const before = (taps[0] - phase - pad) / stride;
    return { taps, before, after: Math.ceil(inSize / stride) + taps.length - 1 - before - outSize };
  });
}

/** Returns undefined for the shapes that blocked kernels cannot take. */
export function blockedInputGradient(
  emit: Emitter,
  dy: Value,
  filter: Value,
  geometry: Geometry,
): Value | undefined {
  const { batchSize, inChannels, outChannels, inHeight, inWidth, strideHeight, strideWidth, padInfo } =
    geometry;
  const rows = phasesOf(strideHeight, geometry.filterHeight, padInfo.top, inHeight, geometry.outHeight);
  const columns = phasesOf(strideWidth, geometry.filterWidth, padInfo.left, inWidth, geometry.outWidth);
  if ([inChannels, outChannels].some((channels) => emit.imageLayout(channels) !== 'blocked'))
    return undefined;
  if ([...rows, ...columns].some(({ before, after }) => before < 0 || after < 0)) return undefined;

  const { block } = emit;
  const [inBlocks, outBlocks] = [inChannels / block, outChannels / block];
  const tapCount = geometry.filterHeight * geometry.filterWidth;
  // Two steps, because only a matrix transpose is vectorised and the second then moves whole blocks.
  const outputsFirst = emit.transpose(emit.reshape(emit.plain(filter), [-1, outChannels]), [1, 0]);
  const swappedDims = [inBlocks, outBlocks, tapCount, block * block];
  const swapped = emit.rearrange(
    outputsFirst,
    [outBlocks, block, tapCount, inBlocks, block],
    [3, 0, 2, 1, 4],
    swappedDims,
  );

  const [height, width] = [Math.ceil(inHeight / strideHeight), Math.ceil(inWidth / strideWidth)];
  const phaseDims = [batchSize * inBlocks * height, 1, width, block];
  const convolve = (row: Phase, column: Phase): string => {
    const taps = row.taps.flatMap((y) => column.taps.map((x) => y * geometry.filterWidth + x));
    if (taps.length === 0) return emit.add('ConstantOfShape', [emit.graph.integers(phaseDims)]);
    const chosen = emit.add('Gather', [swapped, emit.graph.integers(taps)], { axis: 2 });
    const weights = emit.reshape(chosen, [inChannels, outChannels, row.taps.length, column.taps.length]);
    const pads = [row.before, column.before, row.after, column.after];
    return emit.addFor('blocked', 'Conv', [emit.as('blocked', dy), weights], { pads });
  };
  const result = { shape: geometry.inShape, dtype: 'float32', layout: 'blocked' } as const;
  if (rows.length * columns.length === 1) return { ...result, name: convolve(rows[0], columns[0]) };

  const lines = rows.map((row) =>
    emit.add(
      'Concat',
      columns.map((column) => emit.reshape(convolve(row, column), phaseDims)),
      { axis: 3 },
    ),
  );
  const wovenDims = [batchSize * inBlocks, height * strideHeight, width * strideWidth * block];
  const woven = emit.reshape(emit.add('Concat', lines, { axis: 1 }), wovenDims);
  const cropped = emit.pad(woven, [0, 0, 0], [0, inHeight - wovenDims[1], inWidth * block - wovenDims[2]]);
  return { ...result, name: emit.reshape(cropped, [batchSize, inChannels, inHeight, inWidth]) };
}

/**
 * The filter gradient as a convolution of x by dy, with images for channels. A blocked dy already is a
 * blocked filter, and a blocked x is a planar image `block` times as wide, so no channel has to move.
 * Planar input must have fewer channels than a block, so the batch goes through in chunks.
 */
export function blockedFilterGradient(emit: Emitter, x: Value, dy: Value, geometry: Geometry): string {
  const { batchSize, inChannels, outChannels, inHeight, inWidth, outHeight, outWidth } = geometry;
  const { block } = emit;
  const inBlock = inputBlock(emit, inChannels);
  const [inBlocks, outBlocks] = [inChannels / inBlock, outChannels / block];
  const [top, left, bottom, right] = padsOf(geometry);
  const images = emit.reshape(emit.as(emit.imageLayout(inChannels), x), [batchSize, inBlocks, inHeight, -1]);
  const errors = emit.as('blocked', dy);
  const [height, width] = [inHeight + Math.min(bottom, 0), (left + inWidth + right) * inBlock];

  const chunkSize = Math.ceil(batchSize / Math.ceil(batchSize / (block - 1)));
  let total: string | undefined;
  for (let first = 0; first < batchSize; first += chunkSize) {
    const count = Math.min(chunkSize, batchSize - first);
    // The kernel skips padded rows for free, but takes padded columns on a slow path.
    const after = [first + count - batchSize, 0, height - inHeight, right * inBlock];
    const padded = emit.pad(images, [-first, 0, 0, left * inBlock], after);
    const input = emit.rearrange(
      padded,
      [count, inBlocks, height * width],
      [1, 0, 2],
      [inBlocks, count, height, width],
    );
    const chunk = count === batchSize ? errors : emit.slice(errors, [0], [first], [first + count]);
    const chunkDims = [count, outBlocks, outHeight * outWidth * block];
    const weights = emit.rearrange(chunk, chunkDims, [1, 0, 2], [outChannels, count, outHeight, outWidth]);
    [total] = emit.graph.addNode({
      op: 'Conv',
      domain: BLOCKED_DOMAIN,
      inputs: total ? [input, weights, '', total] : [input, weights],
      attributes: {
        pads: [top, 0, Math.max(bottom, 0), 0],
        dilations: [geometry.strideHeight, geometry.strideWidth * inBlock],
      },
    });
  }
  const dims = [inBlocks, outBlocks, geometry.filterHeight * geometry.filterWidth, inBlock, block];
  return emit.rearrange(total as string, dims, [2, 0, 3, 1, 4], geometry.filterShape);
}
