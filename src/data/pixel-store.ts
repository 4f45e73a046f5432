// Equal-sized decoded images with synchronous random access, in memory until they outgrow it.
import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { cacheFolder } from '../cache.js';
import { messageOf, UserError } from '../errors.js';

export interface PixelStore {
  readonly count: number;
  /** The result stays valid after later calls. It may be a view of the store, so do not change it. */
  get(index: number): Uint8Array;
  close(): void;
}

export interface GrowingPixelStore extends PixelStore {
  append(pixels: Uint8Array): void;
}

const BLOCK_BYTES = 4 * 2 ** 20;

/** A quarter of what the machine or its container allows, which leaves the rest to the network. */
function defaultMemoryBudget(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY) / 4;
}

/** Images past `memoryBudget` bytes go to a file in the cache folder, since /tmp is often memory too. */
export function createPixelStore(
  imageBytes: number,
  memoryBudget = defaultMemoryBudget(),
): GrowingPixelStore {
  const imagesInMemory = Math.floor(memoryBudget / imageBytes);
  const imagesInBlock = Math.ceil(BLOCK_BYTES / imageBytes);
  const blocks: Uint8Array[] = [];
  let file: number | undefined;
  let count = 0;

  function slot(index: number): Uint8Array {
    const start = (index % imagesInBlock) * imageBytes;
    return blocks[Math.floor(index / imagesInBlock)].subarray(start, start + imageBytes);
  }

  function appendToDisk(pixels: Uint8Array): void {
    try {
      file ??= openNamelessFile();
      writeFileSync(file, pixels);
    } catch (error) {
      throw new UserError(
        `The images outgrow memory, and the disk cache failed (${messageOf(error)}). Set OODSCREEN_CACHE to a folder with room.`,
      );
    }
  }

  return {
    get count() {
      return count;
    },
    append(pixels) {
      if (count < imagesInMemory) {
        if (count % imagesInBlock === 0) blocks.push(new Uint8Array(imagesInBlock * imageBytes));
        slot(count).set(pixels);
      } else {
        appendToDisk(pixels);
      }
      count++;
    },
    get(index) {
      if (!(index >= 0 && index < count)) throw new RangeError(`No image ${index} in a store of ${count}`);
      if (index < imagesInMemory) return slot(index);
      const pixels = new Uint8Array(imageBytes);
      readSync(file as number, pixels, 0, imageBytes, (index - imagesInMemory) * imageBytes);
      return pixels;
    },
    close() {
      if (file !== undefined) closeSync(file);
      file = undefined;
      blocks.length = 0;
      count = 0;
    },
  };
}

/** Unlinked at once, so the system frees it however the process ends. */
function openNamelessFile(): number {
  const path = join(cacheFolder('pixels'), randomUUID());
  const file = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return file;
}

/** A view of some of a store's images, in the given order. Closing it closes the store. */
export function selectPixels(store: PixelStore, indices: ArrayLike<number>): PixelStore {
  return { count: indices.length, get: (index) => store.get(indices[index]), close: () => store.close() };
}
