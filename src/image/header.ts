import { readBmp } from './bmp-header.js';
import type { FileHeader } from './file-header.js';
import { detectFormat } from './format.js';
import { endsInsideBox } from './heif.js';
import { ImageError, truncated } from './image-error.js';
import { readPlainJpeg } from './jpeg-header.js';
import { checkDimensions, checkFileSize, DEFAULT_IMAGE_LIMITS, type ImageLimits } from './limits.js';
import { turnSize } from './orientation.js';
import { readPlainPng } from './png-header.js';
import { type ImageInput, pixelBytes, type RawImage } from './preprocessing.js';
import { readWithSharp } from './sharp-decoder.js';

export interface ImageDescription {
  width: number;
  height: number;
  grey: boolean;
}

/** An image's upright size and whether it is stored as grey, from its header alone. */
export async function describeImage(
  input: ImageInput,
  limits: ImageLimits = DEFAULT_IMAGE_LIMITS,
): Promise<ImageDescription> {
  if ('data' in input) {
    checkRawImage(input, limits);
    return { width: input.width, height: input.height, grey: input.channels === 1 };
  }
  const header = await readHeader(asBuffer(input), limits);
  return { ...turnSize(header, header.orientation), grey: header.grey };
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function checkRawImage(image: RawImage, limits: ImageLimits): void {
  checkDimensions(image, limits);
  if (image.data.length !== pixelBytes(image)) {
    const shape = `${image.width}x${image.height}x${image.channels}`;
    throw new ImageError('corrupt', `${image.data.length} bytes do not make a ${shape} image`);
  }
}

/** Reads a file's header, and refuses a file that is past the limits. */
export async function readHeader(file: Buffer, limits: ImageLimits): Promise<FileHeader> {
  checkFileSize(file.length, limits);
  const header = readPlainPng(file) ?? readPlainJpeg(file) ?? (await readOtherHeader(file));
  checkDimensions(header, limits);
  return header;
}

async function readOtherHeader(file: Buffer): Promise<FileHeader> {
  const format = await detectFormat(file);
  if ((format === 'HEIC' || format === 'AVIF') && endsInsideBox(file)) throw truncated(format);
  return format === 'BMP' ? readBmp(file) : readWithSharp(file, format);
}
