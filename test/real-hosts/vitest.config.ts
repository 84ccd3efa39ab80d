import { defineConfig } from 'vitest/config';
import { LoopsFirst } from '../support/loops-first.ts';

export default defineConfig({
  test: {
    include: ['test/real-hosts/*.test.ts'],
    globalSetup: 'test/support/build.ts',
    // Much of a test's time goes on waiting for a pod or a timeout. Each worker has its own ports (support/scene.ts).
    maxWorkers: 3,
    sequence: { sequencer: LoopsFirst },
    testTimeout: 300_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 60_000, interval: 200 } },
  },
});
