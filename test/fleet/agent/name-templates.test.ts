import path from 'node:path';
import { expect, test } from 'vitest';
import { worktreeRoot } from '../../../src/fleet/agent/name-templates.ts';
import { sandbox } from '../../support/sandbox.ts';
import { NO_TRACES, traces } from '../../support/stubs.ts';

test('branchName and worktreeRoot say what and where, and a taken name is numbered', async () => {
  const box = sandbox({ config: 'branchName: agents/{slug}\nworktreeRoot: .trees\n' });
  box.repo.git('branch', 'agents/fix-the-café/old');
  const prompt = 'Fix: the "café"!';
  const [sarah, emily] = [await box.start('sarah', { prompt }), await box.start('emily', { prompt })];
  expect([sarah.branch, emily.branch]).toEqual(['agents/fix-the-café-2', 'agents/fix-the-café-3']);
  expect(sarah.dir).toBe(path.join(box.repo.dir, '.trees/agents-fix-the-café-2'));
  expect(box.repo.git('status', '--porcelain')).toBe('');
});

test("a branchName that git won't take is refused with the cause, and leaves nothing", async () => {
  const box = sandbox({ config: 'branchName: my {name}\n' });
  await expect(box.start('sarah')).rejects.toThrow('branchName "my {name}" makes names that git');
  box.repo.write({ 'muster.yaml': 'branchName: main/{name}\n' });
  await expect(box.start('sarah')).rejects.toThrow("'refs/heads/main' exists");
  expect(traces(box)).toEqual(NO_TRACES);
});

test('worktreeRoot reads ~ and variables as a shell would, and refuses what is no place for worktrees', () => {
  const box = sandbox();
  const root = (configured) => worktreeRoot(box.context(), box.repo.dir, configured);
  for (const configured of ['~/trees', '$HOME/trees', '../home/trees/'])
    expect(root(configured)).toBe(path.join(box.home, 'trees'));
  expect(() => root('$UNSET/trees')).toThrow('names $UNSET, which is not set');
  expect(() => root('README.md')).toThrow('worktreeRoot "README.md" is not a folder');
  expect(() => root('.git/worktrees')).toThrow("is git's own folder");
});
