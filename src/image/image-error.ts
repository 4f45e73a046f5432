import { UserError } from '../errors.js';

export type ImageErrorKind = 'empty' | 'unsupported' | 'corrupt' | 'too-large';

/** An image that cannot be decoded. `kind` lets the server choose a status. */
export class ImageError extends UserError {
  override name = 'ImageError';

  constructor(
    readonly kind: ImageErrorKind,
    message: string,
  ) {
    super(message);
  }
}
