import { UserError } from '../../errors.js';
import { ImageError } from '../../image/image-error.js';

/** A file in a folder or an archive. `read` may be called at any time, even after the listing has ended. */
export interface FileEntry {
  name: string;
  read(): Promise<Buffer>;
}

export interface EntryFilter {
  /** Asked once for each file, in order. */
  wants(name: string): boolean;
  maxBytes: number;
}

/** A whole folder or archive cannot be read, or cannot be read to its end. */
export class SourceError extends UserError {
  override name = 'SourceError';

  constructor(path: string, reason: string) {
    super(`Cannot read ${path}: ${reason}`);
  }
}

export function tooLarge(bytes: number, maxBytes: number): ImageError {
  return new ImageError('too-large', `The file has ${bytes} bytes, over the limit of ${maxBytes}.`);
}

export function failedEntry(name: string, error: UserError): FileEntry {
  return { name, read: () => Promise.reject(error) };
}
