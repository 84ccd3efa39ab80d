/** The files in which the service keeps a caller's environment, with whatever secrets that has. */

import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { asCaller, leaveEnvironment } from '../../src/fleet/service/caller.ts';
import { resumeAgents } from '../../src/fleet/session/resume.ts';
import { stopAgents } from '../../src/fleet/session/stop.ts';
import { untilTrashIsEmpty } from '../support/removal.ts';
import { sandbox } from '../support/sandbox.ts';

const fixture = (name) => path.join(import.meta.dirname, '../fixtures/v1', name);

test('an environment of version 1 is read and written whole, and so is read one from before versions', () => {
  const box = sandbox();
  const stored = JSON.parse(fs.readFileSync(fixture('environment.json'), 'utf8'));
  for (const name of ['environment.json', 'environment-unversioned.json'])
    expect(asCaller(box.context(), fixture(name))?.env).toEqual(stored.env);

  const file = path.join(box.paths.agent('one'), 'host.job');
  leaveEnvironment(box.context({ env: stored.env }), file);
  expect(JSON.parse(fs.readFileSync(file, 'utf8'))).toEqual(stored);
  expect([file, path.dirname(file)].map((each) => fs.statSync(each).mode & 0o777)).toEqual([0o600, 0o700]);
  fs.writeFileSync(file, JSON.stringify({ ...stored, version: 2 }));
  expect(asCaller(box.context(), file)).toBeUndefined();
});

test("a launcher's secrets are on disk only while its agent may need a notice", async () => {
  const box = sandbox({ config: 'notify: "true"\n' });
  const caller = { env: { ...box.env, HOOK_TOKEN: 'made-up-token' } };
  const holders = () =>
    fs
      .readdirSync(box.paths.data, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .filter(({ parentPath, name }) =>
        fs.readFileSync(path.join(parentPath, name)).includes('made-up-token'),
      )
      .map(({ name }) => name);
  const { id } = await box.start('ann', {}, caller);
  await expect.poll(holders).toEqual(['launcher.job']);
  await stopAgents(box.context(), { names: ['ann'] });
  expect(holders()).toEqual([]);

  await resumeAgents(box.context(caller), { names: ['ann'] });
  await expect.poll(holders).toEqual(['launcher.job']);
  // This is what a command leaves if it dies while it writes the file.
  const folder = box.paths.agent(id);
  fs.copyFileSync(path.join(folder, 'launcher.job'), path.join(folder, '.cut-short.tmp'));
  await killAgents(box.context(), { names: ['ann'] });
  await untilTrashIsEmpty(box);
  expect(holders()).toEqual([]);
});
