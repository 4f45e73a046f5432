// yauzl reads the directory. Contents are read in one piece, since a stream for each small image costs
// several times its decoding.
import { isUtf8 } from 'node:buffer';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { promisify } from 'node:util';
import { crc32, inflateRaw, inflateRawSync } from 'node:zlib';
import yauzl from 'yauzl';
import { messageOf, UserError } from '../../errors.js';
import { readRange } from './bytes.js';
import { type EntryFilter, type FileEntry, SourceError, tooLarge } from './entry.js';

const UTF8_FLAG = 0x800;
const STORED = 0;
const DEFLATED = 8;
const DIRECTORY_RECORD = Buffer.from('PK\x01\x02', 'latin1');
/** Larger entries are inflated on the thread pool. */
const SMALL_ENTRY_BYTES = 64 * 1024;

class DirectReader extends yauzl.RandomAccessReader {
  constructor(private readonly file: number) {
    super();
  }

  override read(
    buffer: Buffer,
    offset: number,
    length: number,
    position: number,
    callback: (error: Error | null, bytesRead: number) => void,
  ): void {
    callback(null, readSync(this.file, buffer, offset, length, position));
  }
}

export async function* zipEntries(path: string, { wants, maxBytes }: EntryFilter): AsyncGenerator<FileEntry> {
  const file = openSync(path, 'r');
  try {
    // yauzl's own name decoding would refuse the whole archive over one `../`.
    const zip = await yauzl.fromRandomAccessReaderPromise(new DirectReader(file), fstatSync(file).size, {
      decodeStrings: false,
      validateEntrySizes: false,
    });
    for await (const entry of zip.eachEntry()) {
      const name = entryName(entry);
      if (/[\\/]$/.test(name) || !wants(name)) continue;
      if (entry.isEncrypted())
        throw new SourceError(path, 'it is encrypted. Unpack it with its password first.');
      const start = zip.readLocalFileHeaderPromise(entry, { minimal: true }).then(
        ({ fileDataStart }) => fileDataStart,
        () => undefined,
      );
      yield { name, read: async () => readEntry(path, entry, await start, maxBytes) };
    }
    // Some tools let the 16-bit entry count wrap round instead of writing zip64.
    if (readRange(path, Number(zip.readEntryCursor), 4).equals(DIRECTORY_RECORD)) {
      const advice = 'Pack it again as zip64 or tar.';
      throw new SourceError(path, `it holds more entries than the ${zip.entryCount} it declares. ${advice}`);
    }
  } finally {
    closeSync(file);
  }
}

function entryName({ fileNameRaw, extraFields }: yauzl.Entry): string {
  // macOS and Info-ZIP write UTF-8 names without setting the flag that says so.
  return yauzl.getFileNameLowLevel(isUtf8(fileNameRaw) ? UTF8_FLAG : 0, fileNameRaw, extraFields, true);
}

async function readEntry(
  path: string,
  entry: yauzl.Entry,
  start: number | undefined,
  maxBytes: number,
): Promise<Buffer> {
  const { compressedSize, uncompressedSize, compressionMethod } = entry;
  const largest = Math.max(compressedSize, uncompressedSize);
  if (largest > maxBytes) throw tooLarge(largest, maxBytes);
  if (compressionMethod !== STORED && compressionMethod !== DEFLATED) {
    throw new UserError(`The entry uses zip compression method ${compressionMethod}. Pack it with Deflate.`);
  }
  try {
    if (start === undefined) throw new Error('its header is not valid');
    const packed = readRange(path, start, compressedSize);
    const inflate = uncompressedSize < SMALL_ENTRY_BYTES ? inflateRawSync : promisify(inflateRaw);
    const bytes =
      compressionMethod === STORED
        ? packed
        : await inflate(packed, { maxOutputLength: uncompressedSize || 1 });
    if (crc32(bytes) !== entry.crc32) throw new Error('its checksum is wrong');
    return bytes;
  } catch (error) {
    const reason = error instanceof RangeError ? 'it inflates past its declared size' : messageOf(error);
    throw new UserError(`The zip entry is damaged: ${reason}.`);
  }
}
