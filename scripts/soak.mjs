// Runs the quick and slow suites with a fresh seed, and with every case of the tests that CI only samples.
// Usage: [SEED=N] npm run test:soak [-- VITEST ARGUMENTS]
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';

const seed = process.env.SEED || String(randomInt(2, 2 ** 31));
const repeat = `To repeat this run: SEED=${seed} npm run test:soak`;

function passes(config) {
  const vitest = ['node_modules/vitest/vitest.mjs', 'run', `--config=${config}`, '--passWithNoTests'];
  const { status } = spawnSync(process.execPath, [...vitest, ...process.argv.slice(2)], {
    stdio: 'inherit',
    env: { ...process.env, SEED: seed, SOAK: '1' },
  });
  return status === 0;
}

console.log(repeat);
const results = ['vitest.config.ts', 'vitest.slow.config.ts'].map(passes);
console.log(repeat);
process.exitCode = results.every(Boolean) ? 0 : 1;
