import path from 'node:path';
import { expect, test } from 'vitest';
import { findStrandedSubmodules } from '../../src/worktree/stranded-submodules.ts';
import { addSubmodule } from '../support/layouts.ts';
import { sandbox } from '../support/sandbox.ts';

test('a submodule pointer is stranded until its commit is pushed', async () => {
  const box = sandbox();
  addSubmodule(box);
  const lib = box.at(path.join(box.repo.dir, 'lib'));
  lib.commit({ 'x.txt': 'x\n' });
  box.repo.git('commit', '--all', '--message', 'move lib');
  const stranded = () => findStrandedSubmodules(box.context(), 'HEAD~2', 'HEAD');
  expect(await stranded()).toEqual(['lib']);
  lib.git('push', 'origin', 'HEAD:refs/heads/new');
  expect(await stranded()).toEqual([]);
});
