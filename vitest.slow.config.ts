import { defineConfig } from 'vitest/config';
import { LoopsFirst } from './test/support/loops-first.ts';
import { IS_SOAK } from './test/support/sampling.ts';
import config from './vitest.config.ts';

export default defineConfig({
  test: {
    ...config.test,
    include: ['test/slow/**/*.test.ts'],
    exclude: [],
    // Many of these tests run a browser or several commands at once, and CI runs the real agents beside them.
    maxWorkers: 3,
    sequence: { sequencer: LoopsFirst },
    testTimeout: IS_SOAK ? 3_600_000 : 600_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
  },
});
