import { defineConfig } from 'vitest/config';

export default defineConfig({ test: { include: ['test/backbones/*.check.ts'], testTimeout: 600_000 } });
