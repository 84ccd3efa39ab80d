import path from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { registerWorktree } from '../../src/worktree/create.ts';
import { sandbox } from '../support/sandbox.ts';

test('an interrupted `git worktree add` leaves no admin folder, and a refused one removes none', async () => {
  const box = sandbox();
  const repository = { cwd: box.repo.dir, env: box.env };
  const register = (name) => registerWorktree(repository, path.join(box.root, name), ['--detach', 'HEAD']);
  await register('whole');
  await expect(register('whole')).rejects.toThrow('git worktree failed');
  expect(box.repo.has('.git/worktrees/whole/gitdir')).toBe(true);

  box.program(
    'git',
    `case "$*" in *'worktree add'*) mkdir -p .git/worktrees/half/logs; kill -INT $$ ;; esac
exec '${which.sync('git')}' "$@"`,
  );
  await expect(register('half')).rejects.toMatchObject({ kind: 'interrupted' });
  expect(box.repo.has('.git/worktrees/half')).toBe(false);
});
