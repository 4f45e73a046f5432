// Loads a benchmark's files from a folder, an archive or the publisher.
import { readFile } from 'node:fs/promises';
import { posix } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { DownloadError, download } from '../../download.js';
import { isGzip } from '../sources/bytes.js';
import { type FileEntry, SourceError } from '../sources/entry.js';
import { listFiles, sourceFault } from '../sources/files.js';
import type { Benchmark, FileLookup } from './catalogue.js';

/** The largest official file, CIFAR-100's train.bin, has 147 MiB. */
const MAX_FILE_BYTES = 256 * 2 ** 20;

export type DownloadProgress = (name: string, received: number, total: number | undefined) => void;

export async function loadOfficialFiles(
  benchmark: Benchmark,
  from: string | undefined,
  onDownload?: DownloadProgress,
): Promise<FileLookup> {
  const plainName = (name: string): string => posix.basename(name, '.gz');
  const filter = {
    wants: (name: string) => benchmark.files.includes(plainName(name)),
    maxBytes: MAX_FILE_BYTES,
  };
  const files = new Map<string, Buffer>();
  const sources =
    from === undefined ? await downloadAll(benchmark, onDownload) : [{ path: from, name: from }];
  for (const { path, name } of sources) {
    try {
      const loose: FileEntry[] = filter.wants(name) ? [{ name, read: () => readFile(path) }] : [];
      for await (const entry of (await listFiles(path, filter)) ?? loose) {
        const bytes = await entry.read();
        const packed = entry.name.endsWith('.gz') && isGzip(bytes);
        files.set(
          plainName(entry.name),
          packed ? gunzipSync(bytes, { maxOutputLength: MAX_FILE_BYTES }) : bytes,
        );
      }
    } catch (error) {
      throw sourceFault(path, error);
    }
  }
  const absent = benchmark.files.filter((name) => !files.has(name));
  if (absent.length > 0) {
    const urls = benchmark.downloads.map(({ url }) => url).join(', ');
    throw new SourceError(sources[0].path, `it lacks ${absent.join(', ')}. The official files are ${urls}`);
  }
  return (name) => files.get(name) as Buffer;
}

async function downloadAll(
  { downloads }: Benchmark,
  onDownload?: DownloadProgress,
): Promise<{ path: string; name: string }[]> {
  const sources = [];
  for (const file of downloads) {
    const name = posix.basename(file.url);
    try {
      const path = await download({ ...file, onProgress: (...bytes) => onDownload?.(name, ...bytes) });
      sources.push({ path, name });
    } catch (error) {
      if (error instanceof DownloadError) error.message += ' To work offline, name a local copy with --from.';
      throw error;
    }
  }
  return sources;
}
