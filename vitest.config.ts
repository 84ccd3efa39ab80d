import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // These have their own scripts.
    exclude: ['test/slow/**', 'test/real-agents/**', 'test/real-hosts/**', 'test/real-models/**'],
    globalSetup: 'test/support/build.ts',
    setupFiles: 'test/support/setup.ts',
    // Tests mostly wait for git and tmux, so more workers than cores still pays.
    maxWorkers: 4,
    // Each worker loads src/ once instead of once a file. A test must therefore put back any global that it changes.
    isolate: false,
    restoreMocks: true,
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 100 } },
  },
});
