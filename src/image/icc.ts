import { crc32, deflateSync } from 'node:zlib';
import { encodePng } from './encode.js';
import type { Decoded } from './fit.js';
import { loadSharp } from './sharp.js';
import { inSlot } from './slots.js';

const PNG_HEADER_END = 33;

/** Converts pixels from a colour profile to sRGB. sharp takes a source profile only from inside a file. */
export async function toSrgb(image: Decoded, profile: Buffer): Promise<Decoded> {
  const png = await encodePng(image);
  const tagged = Buffer.concat([
    png.subarray(0, PNG_HEADER_END),
    iccChunk(profile),
    png.subarray(PNG_HEADER_END),
  ]);
  const sharp = await loadSharp();
  return { ...image, data: await inSlot(() => sharp(tagged, { failOn: 'error' }).raw().toBuffer()) };
}

function iccChunk(profile: Buffer): Buffer {
  const body = Buffer.concat([Buffer.from('iCCPicc\0\0', 'latin1'), deflateSync(profile, { level: 0 })]);
  const chunk = Buffer.alloc(body.length + 8);
  chunk.writeUInt32BE(body.length - 4, 0);
  chunk.set(body, 4);
  chunk.writeUInt32BE(crc32(body), body.length + 4);
  return chunk;
}
