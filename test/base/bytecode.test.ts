import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { openBuild } from '../../src/base/pack.ts';
import { CLI, sandbox } from '../support/sandbox.ts';

const DIST = path.dirname(CLI);
const ENTRY = 'modules/entry.js';

test('the Node that made a build takes its bytecode, and no other is offered it', () => {
  const box = sandbox();
  const build = openBuild(DIST);
  const check = `
    const [source, cachedData] = process.argv.slice(1).map((text) => Buffer.from(text, 'base64'));
    console.log(new (require('node:vm').Script)(source.toString(), { cachedData }).cachedDataRejected)`;
  const texts = [build.read(ENTRY), build.bytecode(ENTRY)].map((bytes) => bytes.toString('base64'));
  // The test runner's own flags would make V8 refuse it.
  expect(execFileSync(process.execPath, ['-e', check, ...texts], { env: box.env }).toString()).toBe(
    'false\n',
  );

  const index = JSON.parse(fs.readFileSync(path.join(DIST, 'build.json'), 'utf8'));
  fs.symlinkSync(path.join(DIST, index.pack), path.join(box.root, index.pack));
  for (const other of [{ version: 'v20.0.0' }, { bytes: 1 }]) {
    const compiledBy = { ...index.compiledBy, ...other };
    fs.writeFileSync(path.join(box.root, 'build.json'), JSON.stringify({ ...index, compiledBy }));
    expect(openBuild(box.root).bytecode(ENTRY)).toBeUndefined();
  }
});
