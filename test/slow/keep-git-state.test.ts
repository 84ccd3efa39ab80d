import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { worktreeOf } from '../../src/fleet/agent/locations.ts';
import { keepRest, openKept } from '../../src/fleet/removal/keep.ts';
import { readAgents } from '../../src/state/store.ts';
import { putBackGitState } from '../../src/worktree/kept/put-back.ts';
import { collectGarbage, killOne, undoWhole } from '../support/removal.ts';
import { sandbox } from '../support/sandbox.ts';
import { needs, useNewestGit } from '../support/stubs.ts';

const FILES = { 'a.txt': 'base\n', 'b.txt': 'base\n' };

const stops = (agent, ...args) => expect(() => agent.git(...args)).toThrow();
const goOn = (agent, operation) => {
  agent.write({ 'a.txt': 'resolved\n' });
  agent.git('add', 'a.txt');
  agent.git('-c', 'core.editor=true', operation, '--continue');
};

/** Gives the agent a commit, and returns the tip of two more that are on no branch. The first of those conflicts. */
function diverge(agent) {
  agent.git('switch', '--detach');
  agent.commit({ 'a.txt': 'theirs\n' });
  const theirs = agent.commit({ 'c.txt': 'theirs\n' });
  agent.git('switch', agent.branch);
  agent.commit({ 'a.txt': 'ours\n' });
  agent.git('reflog', 'expire', '--expire=now', 'HEAD');
  return theirs;
}

const OPERATIONS = {
  'a rebase': {
    begin(agent, theirs) {
      agent.write({ 'b.txt': 'stashed\n' });
      stops(agent, 'rebase', '--autostash', theirs);
    },
    end(agent) {
      goOn(agent, 'rebase');
      expect(agent.read('b.txt')).toBe('stashed\n');
    },
  },
  'a merge': {
    begin(agent, theirs) {
      agent.write({ 'b.txt': 'stashed\n' });
      stops(agent, 'merge', '--autostash', theirs);
    },
    end(agent) {
      agent.git('merge', '--abort');
      expect(agent.read('b.txt')).toBe('stashed\n');
    },
  },
  'a cherry-pick': {
    begin: (agent, theirs) => stops(agent, 'cherry-pick', `${theirs}~1`, theirs),
    end(agent) {
      goOn(agent, 'cherry-pick');
      expect(agent.read('c.txt')).toBe('theirs\n');
    },
  },
  'a revert': {
    begin: (agent, theirs) => stops(agent, 'revert', `${theirs}~1`),
    end: (agent) => goOn(agent, 'revert'),
  },
  'git am': {
    begin(agent, theirs) {
      const patches = agent.git('format-patch', '-2', '--output-directory=../patches', theirs);
      stops(agent, 'am', '--3way', ...patches.split('\n'));
    },
    end(agent) {
      goOn(agent, 'am');
      expect(agent.read('c.txt')).toBe('theirs\n');
    },
  },
  'a bisect': {
    begin: (agent, theirs) => agent.git('bisect', 'start', theirs, 'main'),
    end(agent) {
      expect(agent.git('bisect', 'good')).toMatch(/is the first '?bad'? commit/);
      agent.git('bisect', 'reset');
    },
  },
};

async function expectToComeBack(box, operation) {
  const sarah = await box.start('sarah');
  const { begin, end } = OPERATIONS[operation];
  begin(sarah, diverge(sarah));
  const look = () => [sarah.git('status'), sarah.git('ls-files', '--stage'), sarah.git('diff')];
  const before = look();
  expect((await killOne(box, 'sarah')).kept.git).toEqual([`${operation} in progress`]);
  collectGarbage(box);
  await undoWhole(box);
  expect(look()).toEqual(before);
  sarah.git('fsck');
  end(sarah);
  expect(sarah.git('branch', '--show-current')).toBe(sarah.branch);
}

describe('an operation in progress comes back as it was, after git gc', () => {
  for (const operation of Object.keys(OPERATIONS))
    test(operation, () => expectToComeBack(sandbox({ files: FILES }), operation));

  test.for(['a merge', 'a cherry-pick', 'a bisect'])(
    '%s in a reftable repository',
    async (operation, context) => {
      const box = sandbox({ files: FILES });
      useNewestGit(context, box);
      box.repo.git('refs', 'migrate', '--ref-format=reftable');
      await expectToComeBack(box, operation);
    },
  );

  test('a rebase ends on the new branch of an agent whose old one is taken', async () => {
    const box = sandbox({ files: FILES });
    const sarah = await box.start('sarah');
    stops(sarah, 'rebase', diverge(sarah));
    await killOne(box, 'sarah');
    box.repo.git('branch', sarah.branch);
    const back = box.at((await undoWhole(box)).worktree);
    goOn(back, 'rebase');
    expect(back.git('branch', '--show-current')).toBe(readAgents(box.paths)[0].branch_name);
    expect(box.repo.git('rev-parse', sarah.branch)).toBe(box.repo.git('rev-parse', 'main'));
  });
});

test('the conflicts of a stash, what was staged beside them, and a commit that was reset away come back', async () => {
  const box = sandbox({ files: FILES });
  const sarah = await box.start('sarah');
  const abandoned = sarah.commit({ 'gone.txt': 'g\n' });
  sarah.git('reset', '--hard', 'HEAD~1');
  expect((await killOne(box, 'sarah')).kept.git).toEqual(['commits that only its reflog has']);
  collectGarbage(box);
  await undoWhole(box);
  expect(sarah.git('show', `${abandoned}:gone.txt`)).toBe('g');

  sarah.write({ 'a.txt': 'stashed\n' });
  sarah.git('stash');
  sarah.commit({ 'a.txt': 'ours\n' });
  stops(sarah, 'stash', 'pop');
  sarah.git('stash', 'drop');
  sarah.write({ 'b.txt': 'staged\n' });
  sarah.git('add', 'b.txt');
  sarah.write({ 'b.txt': 'unstaged\n' });
  expect((await killOne(box, 'sarah')).kept.git).toEqual(['unresolved conflicts']);
  collectGarbage(box);
  await undoWhole(box);
  expect([sarah.git('show', ':3:a.txt'), sarah.git('show', ':b.txt')]).toEqual(['stashed', 'staged']);
});

test('branches and stash entries are kept where the repository goes with the agent', async () => {
  const box = sandbox({ files: FILES });
  const sarah = await box.start('sarah');
  sarah.git('branch', 'side', diverge(sarah));
  sarah.write({ 'b.txt': 'stashed\n' });
  sarah.git('stash', 'push', '--message', 'for later');
  const look = () => [sarah.git('show', 'side:c.txt'), sarah.git('stash', 'list', '--patch')];
  const before = look();
  const ctx = box.context();
  const [agent] = readAgents(box.paths);
  const worktree = worktreeOf(ctx, agent);
  const kept = await keepRest(ctx, agent, worktree, {
    snapshot: sarah.git('rev-parse', 'HEAD'),
    losesRepository: true,
  });
  sarah.git('branch', '-D', 'side');
  sarah.git('stash', 'clear');
  collectGarbage(box);
  await putBackGitState(
    worktree,
    { gitDir: agent.git_dir, branch: sarah.branch },
    openKept(ctx, agent.git_dir, kept),
  );
  expect(look()).toEqual(before);
});

describe('filters', () => {
  test('a file comes back with what its filter leaves out, and a failing filter stops no other file', async () => {
    const box = sandbox({ files: { '.gitattributes': '*.nb filter=strip\n', 'old.nb': 'code\n' } });
    box.repo.git('config', 'filter.strip.clean', 'head -n 1');
    box.repo.git('config', 'filter.strip.smudge', 'cat');
    box.repo.git('config', 'filter.strip.required', 'true');
    const sarah = await box.start('sarah');
    sarah.write({ 'new.nb': 'code\noutput\n', 'plain.txt': 'p\n' });
    await killOne(box, 'sarah');
    box.repo.git('config', 'filter.strip.smudge', 'false');
    await undoWhole(box);
    expect(['new.nb', 'old.nb', 'plain.txt'].map(sarah.read)).toEqual(['code\noutput\n', 'code\n', 'p\n']);
    expect(box.warnings.join()).toContain('A git filter failed');
  });

  test("Git LFS content outlasts the repository's own store", async (context) => {
    const box = sandbox();
    needs(context, 'git-lfs');
    box.repo.git('lfs', 'install', '--local');
    box.repo.commit({ '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n', 'base.bin': 'base' });
    const sarah = await box.start('sarah');
    sarah.commit({ 'model.bin': 'first' });
    sarah.commit({ 'model.bin': 'second' });
    sarah.write({ 'loose.bin': 'loose', 'plain.txt': 'p\n' });
    await killOne(box, 'sarah');
    fs.rmSync(path.join(box.repo.dir, '.git/lfs/objects'), { recursive: true });
    await undoWhole(box);
    expect(['model.bin', 'loose.bin', 'plain.txt'].map(sarah.read)).toEqual(['second', 'loose', 'p\n']);
    sarah.git('checkout', 'HEAD~1', '--', 'model.bin');
    expect(sarah.read('model.bin')).toBe('first');
  });
});
