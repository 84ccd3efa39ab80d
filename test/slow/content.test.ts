/** Conflict markers, secrets and junk reach no branch and no remote, by any route. */
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { checkpointAll } from '../../src/fleet/checkpoint/merge-queue.ts';
import { compare } from '../../src/fleet/compare/compare.ts';
import { pick } from '../../src/fleet/compare/pick.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { publish } from '../../src/fleet/pr/publish.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { conflict, PRIVATE_KEY } from '../support/samples.ts';
import { sandbox } from '../support/sandbox.ts';
import { useNewestGit, written } from '../support/stubs.ts';

const FILES = { 'a.txt': 'a\n', '.gitignore': 'lib/\n' };

async function setUp(box = sandbox({ files: FILES }), agents = 'idle') {
  const { repo } = box;
  const sarah = await box.start('sarah', { agents });
  return {
    box,
    repo,
    sarah,
    land: (input = {}) => checkpoint(box.context(), { name: 'sarah', ...input }),
    /** Runs a git command in sarah's worktree that stops on a conflict with main. */
    stopOnConflict(...args) {
      sarah.commit({ 'a.txt': 'hers\n' });
      repo.commit({ 'a.txt': 'mine\n' });
      expect(() => sarah.git(...args)).toThrow();
    },
    ended: () => written(path.join(box.paths.agent(sarah.id), 'agent.exit')),
  };
}

describe('conflict markers', () => {
  test('in a committed merge are refused until --include, and compare does not rank them as landable', async () => {
    const { box, repo, sarah, land, stopOnConflict } = await setUp();
    stopOnConflict('merge', 'main');
    sarah.git('commit', '--all', '--no-edit');
    await expect(land()).rejects.toMatchObject({ kind: 'conflict', details: { files: ['a.txt'] } });
    expect(await compare(box.context(), { check: 'true' })).toMatchObject([
      { outcome: 'error', passed: false },
    ]);
    expect(repo.read('a.txt')).toBe('mine\n');
    expect((await land({ include: ['./a.txt'] })).outcome).toBe('landed');
  });

  test('are handed to the agent with --resolve, and the commit that had them does not land', async () => {
    const box = sandbox({ files: FILES });
    box.program('fixer', '[ -z "$MUSTER_RESUMED" ] || echo both > a.txt');
    const { repo, sarah, land, ended } = await setUp(box, 'fixer');
    await ended();
    sarah.commit({ 'a.txt': conflict() });
    await land({ resolve: true });
    expect(repo.git('log', '--patch')).not.toContain('<<<');
    expect(repo.read('a.txt')).toBe('both\n');
    expect(box.warnings.join('\n')).toContain('has conflict markers in a.txt, so its commits land as one');
  });

  test('of a rebase in progress do not land after kill and undo', async () => {
    const { box, repo, land, stopOnConflict } = await setUp();
    stopOnConflict('rebase', 'main');
    await killAgents(box.context(), { names: ['sarah'] });
    await undo(box.context(), {});
    await expect(land()).rejects.toThrow(/middle of a rebase|conflict markers/);
    expect(repo.read('a.txt')).toBe('mine\n');
  });

  test('pick lands no attempt that is mid-rebase, even if it writes a file during the check', async () => {
    const { box, repo, sarah, stopOnConflict } = await setUp();
    stopOnConflict('rebase', 'main');
    sarah.write({ 'a.txt': 'resolved, with more commits to come\n' });
    const picked = await pick(box.context(), { name: 'sarah', check: `touch ${sarah.dir}/late` });
    expect(picked).toMatchObject({
      landed: null,
      problem: { message: expect.stringContaining('middle of a rebase') },
    });
    expect(repo.read('a.txt')).toBe('mine\n');
  });

  test("a cherry-pick is seen in a reftable repository, in the agent's worktree and in the user's", async (context) => {
    const box = sandbox();
    useNewestGit(context, box);
    box.repo.git('config', '--global', 'init.defaultRefFormat', 'reftable');
    box.repo = box.newRepository('tables', FILES);
    const { repo, sarah, land, stopOnConflict } = await setUp(box);
    stopOnConflict('cherry-pick', 'main');
    sarah.write({ 'a.txt': 'resolved\n' });
    sarah.git('add', 'a.txt');
    await expect(land()).rejects.toThrow("sarah's worktree is in the middle of a cherry-pick");

    sarah.git('cherry-pick', '--abort');
    expect(() => repo.git('cherry-pick', sarah.branch)).toThrow();
    sarah.commit({ 'a.txt': 'a\n', 'b.txt': 'b\n' });
    await expect(land()).rejects.toThrow('main is in the middle of a cherry-pick');
  });
});

describe('secrets and junk', () => {
  test('are left out and named, as are ignored sources, until --include', async () => {
    const { box, sarah, land } = await setUp();
    sarah.write({
      'a.txt': 'b\n',
      '.env': 'KEY=1\n',
      'node_modules/x/x.js': 'x\n',
      'src/lib/util.js': 'util\n',
    });
    expect(await listAgents(box.context(), {})).toMatchObject([{ added: 1, removed: 1 }]);
    expect((await land()).files).toEqual(['a.txt']);
    expect(box.warnings.join('\n')).toMatch(
      /\.env \(a file for secrets\) and node_modules.*git ignores it: src\/lib\/util\.js/s,
    );
    expect((await land({ include: ['.env', 'src/lib/util.js'] })).files).toEqual(['.env', 'src/lib/util.js']);
    await expect(land({ include: ['../x'] })).rejects.toMatchObject({ kind: 'usage' });
  });

  test('are refused when staged or in any commit that would land', async () => {
    const { repo, sarah, land } = await setUp();
    sarah.write({ 'a.txt': 'b\n', deploy: PRIVATE_KEY });
    sarah.git('add', '--all');
    await expect(land()).rejects.toThrow('sarah added deploy (a private key) to git');
    sarah.git('commit', '--message', 'all');
    sarah.git('rm', '--cached', 'deploy');
    await expect(land({ dryRun: true })).rejects.toMatchObject({
      details: { hint: expect.stringContaining('--squash') },
    });
    expect((await land({ squash: true })).files).toEqual(['a.txt']);
    expect(repo.git('log', '--format=', '--name-only', 'main')).not.toContain('deploy');
  });

  test('--all names them for an agent that has nothing else, and takes --include', async () => {
    const box = sandbox({ files: FILES });
    box.program('writer', 'echo KEY=1 > .env');
    await (await setUp(box, 'writer')).ended();
    await expect.poll(() => listAgents(box.context(), {})).toMatchObject([{ status: 'exited' }]);
    expect(await checkpointAll(box.context(), {})).toMatchObject([{ outcome: 'skipped' }]);
    expect(box.warnings.join('\n')).toContain('.env (a file for secrets)');
    expect(await checkpointAll(box.context(), { include: ['.env'] })).toMatchObject([{ files: ['.env'] }]);
  });

  test('--dirty leaves them out, and refuses them if they are staged', async () => {
    const box = sandbox({ files: FILES });
    box.repo.write({ 'a.txt': 'b\n', '.env': 'KEY=1\n' });
    const sarah = await box.start('sarah', { dirty: true });
    expect([sarah.read('a.txt'), sarah.has('.env')]).toEqual(['b\n', false]);
    expect(box.warnings.join('\n')).toContain('--dirty leaves out .env');
    box.repo.git('add', '.env');
    await expect(box.start('emily', { dirty: true })).rejects.toThrow('Your uncommitted changes hold .env');
  });
});

test('pr follows the same rules for every commit, and says that nothing was pushed', async () => {
  const { box, repo, sarah } = await setUp();
  const remote = box.at(path.join(box.root, 'remote.git'));
  repo.git('init', '--quiet', '--bare', remote.dir);
  repo.git('remote', 'add', 'origin', remote.dir);
  repo.git('push', '--quiet', 'origin', 'main');
  const pr = (input = {}) => publish(box.context(), { name: 'sarah', ...input });

  sarah.commit({ '.env.local': 'KEY=1\n', 'a.txt': conflict() });
  sarah.commit({ '.env.local': null, 'a.txt': 'b\n' });
  await expect(pr()).rejects.toThrow(
    '.env.local (a file for secrets), and conflict markers in a.txt. Nothing was pushed.',
  );

  const include = ['.env.local', 'a.txt'];
  const hook = path.join(repo.dir, '.git/hooks/pre-commit');
  sarah.write({ '.env': 'KEY=2\n', 'b.txt': 'b\n' });
  fs.writeFileSync(hook, '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  await expect(pr({ include })).rejects.toThrow('git commit was refused. Nothing was pushed.');
  fs.rmSync(hook);
  await pr({ include });
  expect(remote.git('ls-tree', '--name-only', sarah.branch)).toBe('.gitignore\na.txt\nb.txt');
});
