import { execFileSync } from 'node:child_process';

/** Builds the command that the tests run. `.ci/run` builds it once for all suites, and sets MUSTER_TEST_BUILT. */
export default function build() {
  if (process.env.MUSTER_TEST_BUILT === '1') return;
  execFileSync(process.execPath, ['scripts/build.mjs'], { stdio: 'inherit' });
}
