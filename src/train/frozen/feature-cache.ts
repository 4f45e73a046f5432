// Features on disk, under a hash of the pixels. Each batch is one file, written atomically, so runs can
// share the cache and a killed run loses one batch at most.
import { randomUUID } from 'node:crypto';
import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { cacheFolder } from '../../cache.js';
import { UserError } from '../../errors.js';
import { decodeSafetensors, encodeSafetensors } from '../../safetensors.js';

const EXTENSION = '.safetensors';

export interface FeatureCache {
  /** The features that it holds for any of these hashes. */
  read(hashes: Set<string>): Promise<Map<string, Float32Array>>;
  write(features: [string, Float32Array][]): Promise<void>;
}

/** `name` stands for everything but the pixels that the features depend on. */
export function openFeatureCache(name: string): FeatureCache {
  const folder = cacheFolder(join('features', name));
  return {
    async read(hashes) {
      const found = new Map<string, Float32Array>();
      for (const file of (await readdir(folder)).filter((file) => file.endsWith(EXTENSION)).sort()) {
        const path = join(folder, file);
        try {
          for (const [hash, { data }] of Object.entries(
            decodeSafetensors(await readFile(path), path).tensors,
          ))
            if (hashes.has(hash)) found.set(hash, data);
        } catch (error) {
          if (!(error instanceof UserError)) throw error;
          // A damaged batch is simply extracted again.
          await rm(path, { force: true });
        }
      }
      return found;
    },
    write(features) {
      const tensors = Object.fromEntries(
        features.map(([hash, data]) => [hash, { shape: [data.length], data }]),
      );
      return writeFileAtomic(
        join(folder, randomUUID() + EXTENSION),
        encodeSafetensors({ tensors, metadata: {} }),
      );
    },
  };
}
