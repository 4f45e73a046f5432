import type { FileHeader } from './file-header.js';

const SIGNATURE = '\x89PNG\r\n\x1a\n\0\0\0\rIHDR';
const HEADER_END = 33;
const MAX_CHUNKS = 256;
const CHANNELS_BY_COLOUR_TYPE = [1, 0, 3, 3, 2, 0, 4];
// Left out: colour profiles, EXIF, animation, and compressed text, which can inflate without bound.
const PLAIN_CHUNKS = new Set('IDAT PLTE tRNS gAMA cHRM sRGB sBIT bKGD pHYs tIME tEXt'.split(' '));

/** Reads the header of a whole, plain PNG. Anything else is left to sharp. */
export function readPlainPng(file: Buffer): FileHeader | undefined {
  if (file.length < HEADER_END || file.toString('latin1', 0, 16) !== SIGNATURE) return undefined;
  const channels = CHANNELS_BY_COLOUR_TYPE[file[25]];
  if (file[24] > 8 || !channels || !hasOnlyPlainChunks(file)) return undefined;
  return {
    format: 'PNG',
    width: file.readUInt32BE(16),
    height: file.readUInt32BE(20),
    orientation: 1,
    grey: channels <= 2,
    bytesPerPixel: channels,
    plain: true,
  };
}

function hasOnlyPlainChunks(file: Buffer): boolean {
  for (let at = HEADER_END, chunks = 0; at + 12 <= file.length && chunks < MAX_CHUNKS; chunks++) {
    const type = file.toString('latin1', at + 4, at + 8);
    if (!PLAIN_CHUNKS.has(type)) return type === 'IEND';
    at += 12 + file.readUInt32BE(at);
  }
  return false;
}
