import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createPixelStore } from '../../src/data/pixel-store.js';
import './helpers.js';

test('gives back what was added, wherever memory ends', () => {
  const image = fc.uint8Array({ minLength: 5, maxLength: 5 });
  fc.assert(
    fc.property(fc.array(image), fc.nat(40), (images, budget) => {
      const store = createPixelStore(5, budget);
      for (const pixels of images) store.append(pixels);
      expect(images.map((_, index) => store.get(index))).toEqual(images);
      expect(() => store.get(images.length)).toThrow(RangeError);
      store.close();
    }),
    { seed: 1, numRuns: 40 },
  );
});

test('keeps images apart across memory blocks', () => {
  const store = createPixelStore(1_500_000);
  for (let shade = 0; shade < 7; shade++) store.append(new Uint8Array(1_500_000).fill(shade));
  for (let shade = 0; shade < 7; shade++)
    expect([store.get(shade)[0], store.get(shade).at(-1)]).toEqual([shade, shade]);
});

test('its disk cache has no name that a killed process could leave behind', () => {
  const store = createPixelStore(2, 0);
  store.append(Uint8Array.of(1, 2));
  expect(readdirSync(join(process.env.OODSCREEN_CACHE, 'pixels'))).toEqual([]);
  expect(store.get(0)).toEqual(Uint8Array.of(1, 2));
  store.close();
});
