import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { unquotePath } from '../../src/base/raw-path.ts';
import { sandbox } from '../support/sandbox.ts';

test('any name that git prints is read back byte for byte', () => {
  const { repo, env } = sandbox();
  const blob = repo.git('rev-parse', 'HEAD:README.md');
  const byte = fc.integer({ min: 1, max: 255 }).filter((code) => code !== '/'.charCodeAt(0));
  const name = fc.array(byte, { minLength: 1 }).map((codes) => String.fromCharCode(...codes));
  const names = [...new Set(fc.sample(name, { numRuns: 1000 }))];
  const input = Buffer.from(names.map((each) => `100644 blob ${blob}\t${each}\0`).join(''), 'latin1');
  const tree = execFileSync('git', ['mktree', '-z'], { cwd: repo.dir, env, input, encoding: 'utf8' }).trim();
  const printed = repo.git('-c', 'core.quotePath=true', 'ls-tree', '--name-only', tree).split('\n');
  expect(printed.map(unquotePath).sort()).toEqual(names.sort());
});
