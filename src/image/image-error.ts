import { messageOf, UserError } from '../errors.js';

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

const RAN_OUT =
  /premature end|truncat|unexpected (end|eof)|end of (stream|file)|whole buffer|read error|not enough|insufficient data|bad seek/i;

export function truncated(format: string): ImageError {
  return new ImageError('corrupt', `the ${format} is truncated`);
}

/** Words a decoding library's failure for the user. */
export function damaged(format: string, error: unknown): ImageError {
  const message = messageOf(error);
  if (RAN_OUT.test(message)) return truncated(format);
  return new ImageError('corrupt', `the ${format} is damaged or cut short: ${message.split('\n')[0].trim()}`);
}
