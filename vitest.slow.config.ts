import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { IS_SOAK } from './test/support/sampling.ts';
import config from './vitest.config.ts';

const isLongLoop = ({ moduleId }: TestSpecification) => /\/(crash|layouts|sequences)[^/]*$/.test(moduleId);

/** Vitest starts the largest files first. The loops are small files that run longest, and would be left to one core. */
class LoopsFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const sorted = await super.sort(files);
    return [...sorted.filter(isLongLoop), ...sorted.filter((file) => !isLongLoop(file))];
  }
}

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
