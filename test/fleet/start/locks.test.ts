import fs from 'node:fs';
import { expect, test } from 'vitest';
import { listIfExists } from '../../../src/base/files.ts';
import { readAllSpares } from '../../../src/fleet/pool/spare-records.ts';
import { warm } from '../../../src/fleet/pool/warm.ts';
import { adminDirAt } from '../../../src/git/worktrees.ts';
import { sandbox } from '../../support/sandbox.ts';

test('a start that fails leaves no lock held, in a process that lives on', async () => {
  const box = sandbox({ config: 'worktreeRoot: README.md\n' });
  const locks = () => listIfExists(box.paths.lock(''));
  await expect(box.start('ann')).rejects.toThrow('is not a folder');
  expect(locks()).toEqual([]);

  box.repo.write({ 'muster.yaml': '{}\n' });
  await warm(box.context(), { size: 1 });
  fs.mkdirSync(`${adminDirAt(readAllSpares(box.context())[0].folder)}/index.spare`);
  await expect(box.start('ann')).rejects.toThrow('index.spare');
  expect(locks()).toEqual([]);
});
