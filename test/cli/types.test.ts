import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

// TensorFlow.js's own declarations fail a strict project that does not set skipLibCheck.
test("the library's declarations lead to no package but zod", () => {
  const [files, packages] = [new Set(['dist/index.d.ts']), new Set()];
  for (const file of files) {
    for (const [, name] of readFileSync(file, 'utf8').matchAll(/(?:from |import\(?) ?['"]([^'"]+)/g)) {
      if (name.startsWith('.')) files.add(join(dirname(file), name.replace(/js$/, 'd.ts')));
      else if (!name.startsWith('node:')) packages.add(name);
    }
  }
  expect([...packages]).toEqual(['zod']);
});
