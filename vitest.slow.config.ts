import { defineConfig } from 'vitest/config';
import { IS_SOAK } from './test/support/sampling.ts';
import config from './vitest.config.ts';

export default defineConfig({
  test: {
    ...config.test,
    include: ['test/slow/**/*.test.ts'],
    exclude: [],
    testTimeout: IS_SOAK ? 3_600_000 : 600_000,
    hookTimeout: 300_000,
  },
});
