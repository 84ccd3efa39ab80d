import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/real-models/*.test.ts'],
    globalSetup: 'test/support/build.ts',
    fileParallelism: false,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 120_000, interval: 100 } },
  },
});
