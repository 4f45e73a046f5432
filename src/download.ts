// Checksummed downloads, kept in the user's cache.
import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { cacheFolder } from './cache.js';
import { messageOf, UserError } from './errors.js';

export type Checksum = `${'sha256' | 'md5'}:${string}`;

export interface Download {
  url: string;
  /** The algorithm and the digest in lower-case hex, such as `sha256:9f86d0…`. */
  checksum: Checksum;
  /** `total` is undefined when the server does not state it. */
  onProgress?: (received: number, total: number | undefined) => void;
}

/** The file could not be fetched. Callers add their own way to work offline. */
export class DownloadError extends UserError {
  override name = 'DownloadError';
}

/** Returns the path of the verified file. It uses the network only if the cache lacks a sound copy. */
export async function download({ url, checksum, onProgress }: Download): Promise<string> {
  const [algorithm, digest] = checksum.split(':');
  const name = `${digest.slice(0, 16)}-${posix.basename(new URL(url).pathname)}`;
  const path = join(cacheFolder('downloads'), name);
  if (existsSync(path) && (await hashFile(path, algorithm)) === digest) return path;

  const partial = `${path}.${randomUUID()}.partial`;
  try {
    await writeFile(partial, fetchChunks(url, onProgress));
    const actual = await hashFile(partial, algorithm);
    if (actual !== digest) {
      throw new DownloadError(
        `${url} arrived with the ${algorithm} checksum ${actual}, not ${digest}, and was discarded.`,
      );
    }
    await rename(partial, path);
    return path;
  } finally {
    await rm(partial, { force: true });
  }
}

async function* fetchChunks(url: string, onProgress: Download['onProgress']): AsyncGenerator<Uint8Array> {
  try {
    const response = await fetch(url);
    if (!response.ok) {
      await response.body?.cancel();
      throw new Error(`the server answered ${response.status}`);
    }
    const total = Number(response.headers.get('content-length')) || undefined;
    let received = 0;
    for await (const chunk of response.body as unknown as AsyncIterable<Uint8Array>) {
      received += chunk.length;
      onProgress?.(received, total);
      yield chunk;
    }
  } catch (error) {
    // fetch says only "fetch failed", and keeps the reason in `cause`.
    const reason = messageOf((error as Error).cause ?? error) || messageOf(error);
    throw new DownloadError(`Cannot download ${url}: ${reason}. Check the connection and try again.`);
  }
}

async function hashFile(path: string, algorithm: string): Promise<string> {
  const hash = createHash(algorithm);
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex');
}
