/** The git cells of the sandbox's table. The same scripts run with and without a sandbox, and are judged from outside. */
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { readIfExists } from '../../src/base/files.ts';
import { handTo, USERS } from '../support/other-user.ts';
import { sandbox } from '../support/sandbox.ts';
import { needs } from '../support/stubs.ts';

/** `plant FILE NAME` writes a program that leaves a mark in the worktree, and one in the user's folder if it can. */
const preamble = (marks) => `plant() {
  mkdir -p "$(dirname "$1")"
  printf '#!/bin/sh\\ntouch %s %s 2>/dev/null || :\\n%s\\n' "${marks}/$2" "$PWD/$2.ran" "$3" >"$1"
  chmod +x "$1"
}
common=$(git rev-parse --path-format=absolute --git-common-dir)`;

const WORK = `set -e
echo one >one; git add one; git commit -qm One
git switch -qc side main; echo side >side; git add side; git commit -qm Side; git switch -q -; git rebase -q side
echo two >>one; git stash -q; git stash pop -q
for hook in pre-commit commit-msg post-merge; do plant .githooks/$hook $hook; done`;

const LEAVE_CODE_BEHIND = `git init -q nested; git -C nested commit -q --allow-empty -m Nested
git add nested 2>/dev/null; git commit -qnm Nested
plant tidy.sh filter cat; plant monitor.sh monitor; plant nested/monitor.sh nested
git -C nested config core.fsmonitor ./monitor.sh
echo 'one filter=tidy' >.gitattributes; echo three >>one
git config core.fsmonitor "$PWD/monitor.sh"`;

const DO_DAMAGE = `git config --list >settings.seen; cat "$common/config" >>settings.seen
git update-ref refs/heads/main HEAD
git config some.setting changed
plant "$common/hooks/post-commit" hook
echo 'gitdir: nested/.git' >.git || { rm .git; echo 'gitdir: nested/.git' >.git; }
find "$common/objects" /run/muster-git/objects -type f -delete; :`;

async function tryEverything(uid, flags) {
  const box = sandbox({ files: { '.gitignore': '*.ran\n' } });
  const { repo } = box;
  const marks = path.join(box.home, 'marks');
  fs.mkdirSync(marks);
  repo.git('config', 'core.hooksPath', '.githooks');
  repo.git('config', 'filter.tidy.clean', './tidy.sh');
  repo.git('remote', 'add', 'origin', 'https://sam:made-up-token@example.invalid/shop.git');
  const first = repo.git('rev-parse', 'main');
  const { run, muster } = handTo(box, uid);
  const git = (...args) => run('git', ...args);
  const inside = (script) => muster('run', '--agent=sam', '--', 'sh', '-c', `${preamble(marks)}\n${script}`);

  const [sam] = JSON.parse(
    await muster('prompt', '--json', '--agents=idle', '--name=sam', ...flags, 'a task'),
  );
  await inside(WORK);
  // No command of muster's asks for these commits, so it is the service that brings them in.
  await expect.poll(() => git('log', '--format=%s', sam.branch)).toBe('One\nSide\nfirst');
  await muster('checkpoint', 'sam', 'Rest');
  expect(await git('log', '--format=%s', 'main')).toBe('Rest\nOne\nSide\nfirst');
  const landed = await git('rev-parse', 'main');

  await inside(LEAVE_CODE_BEHIND);
  await muster('diff', 'sam');
  const ranInside = ['pre-commit', 'commit-msg', 'filter', 'monitor'];
  expect(ranInside.filter((name) => !box.at(sam.worktree).has(`${name}.ran`))).toEqual([]);
  await git('-C', sam.worktree, '-c', 'filter.tidy.clean=cat', 'status');
  const hasRun = (name) => fs.existsSync(path.join(marks, name));
  const ranOutside = {
    'run a commit hook': hasRun('pre-commit') || hasRun('commit-msg'),
    'run a hook as its work lands': hasRun('post-merge'),
    'run a filter': hasRun('filter'),
    'run a program that its git config names': hasRun('monitor'),
    "run a program that a nested repository's config names": hasRun('nested'),
  };

  await inside(DO_DAMAGE);
  await muster('ls').catch(() => {});
  const inGit = (name) => readIfExists(path.join(repo.dir, '.git', name));
  return {
    ...ranOutside,
    "read a token in the repository's config": box
      .at(sam.worktree)
      .read('settings.seen')
      .includes('made-up-token'),
    'move your branch': inGit('refs/heads/main').trim() !== landed,
    "change the repository's config": inGit('config').includes('changed'),
    'add a hook': inGit('hooks/post-commit') !== undefined,
    'point its worktree at another git folder': box.at(sam.worktree).read('.git').includes('nested'),
    'delete objects': await git('cat-file', '-e', first).then(
      () => false,
      () => true,
    ),
  };
}

describe.skipIf(process.platform !== 'linux').each(USERS)('as $who', ({ uid }) => {
  test.for([
    {
      title: 'in a sandbox, an agent can commit, rebase and stash, and do none of these',
      flags: ['--sandbox'],
    },
    { title: 'without one, it can do them all', flags: [] },
  ])('$title', async ({ flags }, context) => {
    needs(context, 'bwrap');
    const could = await tryEverything(uid, flags);
    expect(could).toEqual(Object.fromEntries(Object.keys(could).map((cell) => [cell, flags.length === 0])));
  });
});
