import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { diffAgent } from '../../src/fleet/changes/diff.ts';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { pick } from '../../src/fleet/compare/pick.ts';
import { diagnose } from '../../src/fleet/doctor/doctor.ts';
import { waitForAgents } from '../../src/fleet/feed/wait.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { warm } from '../../src/fleet/pool/warm.ts';
import { publish } from '../../src/fleet/pr/publish.ts';
import { stopService } from '../../src/fleet/service/stop.ts';
import { adoptWorktree } from '../../src/fleet/start/adopt.ts';
import { forkAgent } from '../../src/fleet/start/fork.ts';
import { syncAgents } from '../../src/fleet/sync/sync.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { readStatus } from '../../src/git/status.ts';
import { readAgents } from '../../src/state/store.ts';
import { crash } from '../support/crash.ts';
import { privateGitScene } from '../support/private-git.ts';
import { rememberingLs } from '../support/remembering-ls.ts';
import { IS_SOAK } from '../support/sampling.ts';
import { writeFiles } from '../support/sandbox.ts';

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

  // A power cut can leave a ref's file empty.
  await sam.sh(`: >"$(git rev-parse --git-path refs/heads/${sam.branch})"`);
  await row('sam');
  expect(await sam.sh('git log -1 --format=%s')).toBe('Agent');

  await sam.attempt('find "$(git rev-parse --git-common-dir)" -delete');
  expect(await row('sam')).toMatchObject({ added: 2 });
  await sam.sh('git add .; git commit -qm Packed; git repack -ql; git prune-packed');
  fs.rmSync(sam.dir, { recursive: true });
  const [{ snapshot }] = await killAgents(ctx, { names: ['sam'] });
  expect(subjects(repo, snapshot)).toEqual(['Packed', 'Agent', 'User', 'first']);
  expect(repo.git('fsck', '--no-dangling')).toBe('');
});

test('a fork inherits commits that only the sandbox had, and pick checks and lands one of the two', async (context) => {
  const config = 'check: git log -1 && grep -q right a.txt\n';
  const { ctx, repo, start, agentNamed } = privateGitScene(context, { config });
  const sam = await start('sam');
  await sam.sh('echo one >one; git add one; git commit -qm One; echo wrong >a.txt; git add a.txt');
  await forkAgent(ctx, { name: 'sam', as: 'kim' });
  await waitForAgents(ctx, { names: ['kim'] });
  const kim = agentNamed('kim');
  expect(await kim.sh('git log -1 --format=%s; git status -s')).toBe('One\nM  a.txt');
  await kim.sh('echo right >a.txt; git commit -qam Right');
  await pick(ctx, {});
  expect(subjects(repo, 'main')).toEqual(['Right', 'One', 'first']);
  expect(fs.readdirSync(ctx.paths.sandbox(''))).toEqual(readAgents(ctx.paths).map(({ id }) => id));
});

test('a conflict is resolved inside, by a program that is resumed for it', async (context) => {
  const { box, ctx, repo, start } = privateGitScene(context);
  box.program('fixer', "if git status -s | grep -q '^UU'; then echo both >a.txt; else echo own >a.txt; fi");
  await start('sam', { agents: 'fixer' });
  repo.commit({ 'a.txt': 'main\n' }, 'Main');
  await checkpoint(ctx, { name: 'sam', resolve: true });
  expect(repo.read('a.txt')).toBe('both\n');
});

test("a spare is taken with its setup done, and the service's watches see every private change", async (context) => {
  const config = 'setup: echo made >>made.txt\n';
  const { box, ctx, repo, start } = privateGitScene(context, { config });
  writeFiles(path.dirname(box.paths.userConfig), { 'config.yaml': 'sandbox: true\n' });
  await warm(ctx, { size: 1 });
  const [spare] = fs.readdirSync(box.paths.worktrees);
  repo.commit({ 'b.txt': 'later\n' }, 'Later');
  const sam = await start('sam');
  expect(fs.readdirSync(box.paths.worktrees)).not.toContain(spare);
  expect(await sam.sh('git branch --show-current; git status -s; cat b.txt made.txt')).toBe(
    `${sam.branch}\n?? made.txt\nlater\nmade`,
  );

  const { list } = rememberingLs(box);
  expect(await list()).toMatchObject([{ added: 0, behind: 0 }]);
  // This moves the branch and nothing else, not even a reflog.
  await sam.sh(`echo "$(git rev-parse HEAD^)" >"$(git rev-parse --git-path refs/heads/${sam.branch})"`);
  expect(await list()).toMatchObject([{ behind: 1 }]);
  await sam.sh('git reset -q main; echo new >new.txt');
  expect(await list()).toMatchObject([{ added: 1, behind: 0 }]);
  writeFiles(box.home, { '.config/git/ignore': 'new.txt\n' });
  expect(await list()).toMatchObject([{ added: 0 }]);
});

test('the pre-push hook runs inside, the push outside, and doctor makes a deleted worktree again', async (context) => {
  const { box, ctx, repo, start } = privateGitScene(context);
  const remote = box.at(path.join(box.root, 'remote.git'));
  repo.git('init', '--quiet', '--bare', remote.dir);
  repo.git('remote', 'add', 'origin', remote.dir);
  repo.git('push', '--quiet', 'origin', 'main');
  const hook = '#!/bin/sh\nread -r _ commit _; echo "in $MUSTER_SANDBOX to $1: $commit"; test ! -e bad\n';
  fs.writeFileSync(path.join(repo.dir, '.git/hooks/pre-push'), hook, { mode: 0o755 });
  const sam = await start('sam');
  const bad = await sam.sh('touch bad; git add bad; git commit -qm Bad; git rev-parse HEAD');
  await expect(publish(ctx, { name: 'sam' })).rejects.toMatchObject({
    details: { output: `in 1 to origin: ${bad}\n` },
  });
  await sam.sh('git mv bad good; git commit -qm Good');
  await publish(ctx, { name: 'sam' });
  expect(subjects(remote, sam.branch)).toEqual(['Good', 'Bad', 'first']);

  await sam.sh('echo staged >a.txt; git add a.txt');
  fs.rmSync(sam.dir, { recursive: true });
  await diagnose(ctx, { fix: true });
  expect(await sam.sh('git status -s; cat a.txt')).toBe('M  a.txt\nstaged');
});

test("an adopted worktree gets back the sandbox's stash, branches and index", async (context) => {
  const { box, ctx, repo, agentNamed } = privateGitScene(context);
  const mine = box.at(path.join(box.root, 'mine'));
  repo.git('worktree', 'add', '--quiet', mine.dir);
  mine.write({ 'a.txt': 'staged\n' });
  mine.git('add', 'a.txt');
  await adoptWorktree(ctx, { path: mine.dir, name: 'sam', agents: 'once', sandbox: true });
  const sam = agentNamed('sam');
  await sam.sh(`git branch side "$(git commit-tree -m Side -p HEAD 'HEAD^{tree}')"
    echo stashed >b.txt; git stash -q -- b.txt; git bisect start`);
  expect(await killAgents(ctx, { names: ['sam'] })).toMatchObject([{ killed: false }]);
  await sam.sh('git bisect reset');
  expect(await killAgents(ctx, { names: ['sam'] })).toMatchObject([{ killed: true }]);
  expect(await readStatus({ cwd: mine.dir, env: box.env })).toMatchObject({ staged: ['a.txt'] });
  expect([subjects(repo, 'sam-sandbox/side')[0], repo.git('show', 'stash:b.txt')]).toEqual([
    'Side',
    'stashed',
  ]);
});

test('an exchange that is killed at any step is finished by the next', async (context) => {
  const { box, ctx, repo, start, row } = privateGitScene(context);
  const sam = await start('sam');
  await sam.sh('git commit -q --allow-empty -m Own');
  const sample = [/started git unpack-objects/, /started git update-ref/];
  const steps = IS_SOAK ? [...sample, ...Array.from({ length: 30 }, (_, n) => n + 1)] : sample;
  for (const [n, at] of steps.entries()) {
    // The service would make the exchange first.
    await stopService(ctx.paths);
    const commit = await sam.sh(`echo ${n} >a.txt; git commit -qa --amend --no-edit; git rev-parse HEAD`);
    await crash(box, ['diff', 'sam'], at);
    expect(await row('sam')).toMatchObject({ added: 1 });
    expect(repo.git('for-each-ref', '--format=%(objectname)', 'refs/heads/sam*')).toBe(commit);
    expect(sam.git('status', '-s')).toBe('');
  }
});
