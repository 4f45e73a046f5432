export interface ImageLimits {
  /** The largest image file, in bytes. Default 64 MiB. */
  maxBytes: number;
  /** The most pixels that an image's header may declare. Default 256 million. */
  maxPixels: number;
}

export const DEFAULT_IMAGE_LIMITS: ImageLimits = { maxBytes: 64 * 2 ** 20, maxPixels: 256_000_000 };
