import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { isNewerBuild, unpack } from '../../src/base/build.ts';
import { sandbox } from '../support/sandbox.ts';

test('builds are ordered by version, then by time, and the same content is never newer', () => {
  const ordered = [
    { id: 'a', version: '0.9.0', builtAt: 9 },
    { id: 'b', version: '0.10.0-rc.1', builtAt: 1 },
    { id: 'c', version: '0.10.0', builtAt: 2 },
    { id: 'd', version: '0.10.0', builtAt: 3 },
    { id: 'e', version: '1.0.0', builtAt: 0 },
  ];
  for (const [n, build] of ordered.entries())
    expect(ordered.filter((other) => isNewerBuild(build, other))).toEqual(ordered.slice(0, n));
  expect(isNewerBuild({ ...ordered[0], builtAt: 10 }, ordered[0])).toBe(false);
});

test('files are unpacked once, and copies that have gone unused are deleted', () => {
  const parent = path.join(sandbox().root, 'copies');
  const use = (name, text) => unpack(path.join(parent, name), () => [['lib/a.js', Buffer.from(text)]]);
  for (const name of ['unused', 'recent', 'wanted']) use(name, 'first');
  for (const name of ['unused', 'wanted']) fs.utimesSync(path.join(parent, name), 0, 0);
  expect(fs.readFileSync(path.join(use('wanted', 'second'), 'lib/a.js'), 'utf8')).toBe('first');
  expect(fs.readdirSync(parent)).toEqual(['recent', 'wanted']);
});
