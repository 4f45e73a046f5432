import type { FileHeader } from './file-header.js';
import { truncated } from './image-error.js';

const OS2_HEADER_BYTES = 12;

export function readBmp(file: Buffer): FileHeader {
  if (file.length < 30) throw truncated('BMP');
  const os2 = file.readUInt32LE(14) === OS2_HEADER_BYTES;
  return {
    format: 'BMP',
    width: os2 ? file.readUInt16LE(18) : file.readInt32LE(18),
    // A negative height means that the rows run from the top.
    height: os2 ? file.readUInt16LE(20) : Math.abs(file.readInt32LE(22)),
    orientation: 1,
    grey: !os2 && hasGreyPalette(file),
    bytesPerPixel: 4,
    plain: true,
  };
}

/** BMP has no grey mode: scanners and microscopes write a palette of greys. */
function hasGreyPalette(file: Buffer): boolean {
  const bits = file.readUInt16LE(28);
  if (bits > 8) return false;
  const start = 14 + file.readUInt32LE(14);
  const end = Math.min(file.readUInt32LE(10), start + 4 * 2 ** bits);
  for (let at = start; at + 4 <= end; at += 4) {
    if (file[at] !== file[at + 1] || file[at] !== file[at + 2]) return false;
  }
  return true;
}
