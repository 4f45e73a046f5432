// Two facts about the container that HEIC and AVIF share, which their decoders overlook.

const MAX_BOXES = 1024;

/** Whether the file stops before its pixel data, or its description of them, is complete. */
export function endsInsideBox(file: Buffer): boolean {
  for (let at = 0, boxes = 0; at + 16 <= file.length && boxes < MAX_BOXES; boxes++) {
    const short = file.readUInt32BE(at);
    const size = short === 1 ? Number(file.readBigUInt64BE(at + 8)) : short;
    if (size < 8) return false; // Zero means "to the end of the file".
    // Some phones append data that is not a box at all.
    if (at + size > file.length) return ['meta', 'mdat'].includes(file.toString('latin1', at + 4, at + 8));
    at += size;
  }
  return false;
}

/** sharp refuses the brand of an animated AVIF, but reads its first frame under that of a still one. */
export function asStill(file: Buffer): Buffer {
  if (file.toString('latin1', 4, 12) !== 'ftypavis') return file;
  const still = Buffer.from(file);
  still.write('avif', 8, 'latin1');
  return still;
}
