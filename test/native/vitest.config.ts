import { defineConfig } from 'vitest/config';

export default defineConfig({ test: { include: ['test/native/*.check.ts'], testTimeout: 300_000 } });
