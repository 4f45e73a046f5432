import type { Format } from './format.js';
import type { Size } from './raster.js';

/** What a file declares before any pixel is decoded. The size is as stored, before orientation. */
export interface FileHeader extends Size {
  format: Format;
  /** EXIF orientation, 1 to 8. */
  orientation: number;
  grey: boolean;
  bytesPerPixel: number;
  /** 8 bits or fewer, with no colour profile or other feature that only sharp handles. */
  plain: boolean;
  /** A progressive JPEG, whose decoding time its file size does not bound. */
  progressive?: boolean;
  /** The colour profile of a HEIC. */
  icc?: Buffer;
  /** Which of a HEIC's images is the main one. */
  primary?: number;
}
