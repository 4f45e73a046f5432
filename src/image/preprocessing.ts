export const FITS = ['crop', 'pad', 'stretch'] as const;

/** How an image becomes a model's input. Stored in the model file. */
export interface Preprocessing {
  width: number;
  height: number;
  channels: 1 | 3;
  fit: (typeof FITS)[number];
}

/** Pixels that are already decoded: uint8, row by row, channels interleaved. */
export interface RawImage {
  data: Uint8Array;
  width: number;
  height: number;
  channels: 1 | 3;
}

/** The bytes of an image file, or decoded pixels. */
export type ImageInput = Uint8Array | RawImage;

export function pixelBytes({ width, height, channels }: Omit<RawImage, 'data'>): number {
  return width * height * channels;
}
