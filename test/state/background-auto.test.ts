import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { readAutoModes } from '../../src/state/background-auto.ts';
import { repositoryKey } from '../../src/state/paths.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';

const STORED = fs.readFileSync(
  path.resolve(import.meta.dirname, '../fixtures/v1/background-auto.json'),
  'utf8',
);

test('a stored setting is read, and one that is damaged or newer approves nothing', () => {
  const { paths } = sandbox();
  const agent = { git_dir: '/home/user/shop/.git' };
  function modeWith(text) {
    writeFiles(paths.data, { [`auto/${repositoryKey(agent.git_dir)}.json`]: text });
    return readAutoModes(paths)(agent);
  }
  expect(modeWith(STORED)).toBe('strict');
  for (const change of [{ version: 2 }, { strict: undefined }, { rulesFile: null }])
    expect(modeWith(JSON.stringify({ ...JSON.parse(STORED), ...change }))).toBe('off');
  expect([modeWith(STORED.slice(0, 40)), modeWith('null')]).toEqual(['off', 'off']);
});
