import { pipeline } from 'node:stream';
import { extract } from 'tar-stream';
import { UserError } from '../../errors.js';
import { type EntryFilter, type FileEntry, failedEntry, tooLarge } from './entry.js';

const BLOCK_BYTES = 512;

export async function* tarEntries(
  chunks: AsyncIterable<Buffer>,
  { wants, maxBytes }: EntryFilter,
): AsyncGenerator<FileEntry> {
  let received = 0;
  async function* counted(): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      received += chunk.length;
      yield chunk;
    }
  }
  const archive = extract();
  // Errors reach the loop below through `archive`.
  pipeline(counted(), archive as unknown as NodeJS.WritableStream, () => {});

  let lastEntryEnd = 0;
  for await (const entry of archive) {
    const { name, size, type, linkname } = entry.header;
    lastEntryEnd = entry.offset + BLOCK_BYTES + size;
    if (type === 'directory' || !wants(name)) {
      entry.resume();
    } else if (type !== 'file' && type !== 'contiguous-file') {
      entry.resume();
      const what = linkname ? `a link to ${linkname}` : 'not a regular file';
      const advice = 'Pack it with tar --dereference --hard-dereference.';
      yield failedEntry(name, new UserError(`The entry is ${what}. ${advice}`));
    } else if (size > maxBytes) {
      entry.resume();
      yield failedEntry(name, tooLarge(size, maxBytes));
    } else {
      const parts: Buffer[] = [];
      for await (const part of entry) parts.push(part as Buffer);
      const bytes = Buffer.concat(parts);
      yield { name, read: async () => bytes };
    }
  }
  // tar-stream accepts an archive that was cut between two entries.
  if (received < lastEntryEnd + BLOCK_BYTES) throw new Error('its end marker is missing');
}
