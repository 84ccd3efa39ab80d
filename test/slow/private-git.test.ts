import fs from 'node:fs';
import { expect, test } from 'vitest';
import { diffAgent } from '../../src/fleet/changes/diff.ts';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { syncAgents } from '../../src/fleet/sync/sync.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { privateGitScene } from '../support/private-git.ts';

const subjects = (repo, ref) => repo.git('log', '--format=%s', ref).split('\n');

test("a sandboxed agent's commits show, sync and land, and it sees main move", async (context) => {
  const { ctx, repo, start, row } = privateGitScene(context);
  const sam = await start('sam');
  await sam.sh(
    'echo one >one; git add one; git commit -qm One; echo s >>a.txt; git add a.txt; echo two >two',
  );
  expect(await row('sam')).toMatchObject({ added: 3, behind: 0 });
  expect(subjects(repo, sam.branch)).toEqual(['One', 'first']);
  expect(sam.git('status', '-s')).toBe(' M a.txt\n?? two');
  expect(JSON.stringify(await diffAgent(ctx, { name: 'sam' }))).toMatch(/\+one.*\+two/);

  const tip = repo.commit({ 'b.txt': 'main\n' }, 'Main');
  expect(await row('sam')).toMatchObject({ behind: 1 });
  expect(await sam.sh('git rev-parse main')).toBe(tip);
  await syncAgents(ctx, { names: ['sam'] });
  expect(await sam.sh('git rev-parse HEAD^; git status -s')).toBe(`${tip}\nM  a.txt\n?? two`);
  expect(subjects(repo, sam.branch)).toEqual(['One', 'Main', 'first']);
  await undo(ctx, {});
  expect(await sam.sh('git log --format=%s; cat b.txt')).toBe('One\nfirst\nb');

  await checkpoint(ctx, { name: 'sam', message: 'Rest' });
  expect(subjects(repo, 'main')).toEqual(['Rest', 'One', 'Main', 'first']);
  expect(await sam.sh('git rev-parse HEAD; git status -s')).toBe(repo.git('rev-parse', 'main'));
  expect(await row('sam')).toMatchObject({ added: 0, landed: true });
  expect(repo.git('fsck', '--no-dangling')).toBe('');
});

test('a kill keeps what only the private folder has, and undo gives it back', async (context) => {
  const { box, ctx, repo, start, agentNamed, row } = privateGitScene(context);
  const sam = await start('sam');
  await sam.sh(`echo stashed >b.txt; git stash -q
    git switch -qc side; echo side >a.txt; git commit -qam Side; git switch -q -
    git worktree add -q --detach inner side
    echo own >a.txt; git commit -qam Own; git rebase side >/dev/null 2>&1 || :`);
  const state = 'git status -s; git stash list; git log --format=%s side; git -C inner log -1 --format=%s';
  const before = await sam.sh(state);
  expect(await row('sam')).toMatchObject({ unfinished: 'rebase' });
  expect([repo.git('stash', 'list'), repo.git('branch', '--list', 'side')]).toEqual(['', '']);

  const [killed] = await killAgents(ctx, { names: ['sam'] });
  expect(killed.kept.git).toEqual(['a rebase in progress', '2 other branches, tags or stashes']);
  expect(repo.git('worktree', 'list').split('\n')).toHaveLength(1);
  expect(fs.existsSync(box.paths.sandbox(sam.id))).toBe(false);
  repo.git('gc', '--quiet', '--prune=now');

  expect(await undo(ctx, {})).toMatchObject({ problems: [] });
  const back = agentNamed('sam');
  expect(await back.sh(state)).toBe(before);
  await back.sh('echo both >a.txt; git add a.txt; GIT_EDITOR=true git rebase --continue');
  await checkpoint(ctx, { name: 'sam' });
  expect(subjects(repo, 'main')).toEqual(['Own', 'Side', 'first']);
  expect(box.warnings.join()).toContain('stash@{0} (b.txt)');
});

test('no commit is lost, whether the user commits in the worktree, both do, or a folder goes', async (context) => {
  const { ctx, repo, start, row } = privateGitScene(context);
  const sam = await start('sam');
  sam.commit({ 'user.txt': 'u\n' }, 'User');
  await row('sam');
  expect(await sam.sh('git log -1 --format=%s; git status -s')).toBe('User');

  const lost = sam.commit({ 'more.txt': 'm\n' }, 'More');
  await sam.sh('git commit -q --allow-empty -m Agent');
  await row('sam');
  expect(subjects(repo, sam.branch)).toEqual(['Agent', 'User', 'first']);
  expect(repo.git('branch', '--format=%(refname:short)', '--contains', lost)).toContain('-outside-');

  await sam.attempt('find "$(git rev-parse --git-common-dir)" -delete');
  expect(await row('sam')).toMatchObject({ added: 2 });
  await sam.sh('git add .; git commit -qm Packed; git repack -qdl; git prune-packed');
  fs.rmSync(sam.dir, { recursive: true });
  const [{ snapshot }] = await killAgents(ctx, { names: ['sam'] });
  expect(subjects(repo, snapshot)).toEqual(['Packed', 'Agent', 'User', 'first']);
  expect(repo.git('fsck', '--no-dangling')).toBe('');
});
