import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { diffAgent } from '../../src/fleet/changes/diff.ts';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { diagnose } from '../../src/fleet/doctor/doctor.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { prune } from '../../src/fleet/kill/prune.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { resumeAgents } from '../../src/fleet/session/resume.ts';
import { stopAgents } from '../../src/fleet/session/stop.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { resolvePaths } from '../../src/state/paths.ts';
import { sandbox, writeFiles } from './sandbox.ts';
import { installRecorder, needs, skipUnless, useNewestGit, written } from './stubs.ts';

const FILES = { 'README.md': 'shop\n', 'src/app.txt': 'one\n', 'far/away.txt': 'far\n' };

/** Sets the user's git config. */
const settings = (values) => (box) => {
  for (const [key, value] of Object.entries(values)) box.repo.git('config', '--global', key, String(value));
};

const tmuxConfig = (text) => (box) => writeFiles(box.home, { '.tmux.conf': `${text}\n` });

function clone(box, folder, ...flags) {
  box.repo.git('clone', '--quiet', ...flags, `file://${box.repo.dir}`, path.join(box.root, folder));
  return box.at(path.join(box.root, folder));
}

function linked(box, from, ...checkout) {
  from.git('worktree', 'add', path.join(box.root, 'linked'), ...checkout);
  return box.at(path.join(box.root, 'linked'));
}

export function addSubmodule(box, library = box.newRepository('library', FILES)) {
  box.repo.git('config', '--global', 'protocol.file.allow', 'always');
  box.repo.git('submodule', 'add', `file://${library.dir}`, 'lib');
  box.repo.git('commit', '--message', 'lib');
  return library;
}

export function useGitCrypt(box, context) {
  needs(context, 'git-crypt');
  box.repo.git('crypt', 'init');
  box.repo.commit({ '.gitattributes': '*.bin filter=git-crypt diff=git-crypt\n', 'old.bin': 'old\n' });
}

function hook(box, name, body) {
  fs.writeFileSync(path.join(box.repo.dir, '.git/hooks', name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
}

/**
 * Each row arranges a sandbox, and may return: `repo`, the user's checkout; `cwd`, a folder in it; `into`, the
 * branch to land on; `sparse`, to check out only src; `ending`, the agent's line end;
 * `before(agent)`, run on the new agent; and `after(agent)`, run on the resumed one.
 */
export const LAYOUTS = {
  'no remote': () => {},
  'a detached HEAD': (box) => {
    box.repo.git('switch', '--detach');
    return { into: 'main' };
  },
  'a subfolder': () => ({ cwd: 'src' }),
  'a linked worktree': (box) => ({ repo: linked(box, box.repo, '-b', 'feature') }),
  'a bare repository with worktrees, under safe.bareRepository': (box) => {
    const repo = linked(box, clone(box, 'bare.git', '--bare'), 'main');
    settings({ 'safe.bareRepository': 'explicit' })(box);
    return { repo };
  },
  'the root of a bare repository, with its worktrees beside it': (box) => {
    const bare = clone(box, 'beside/.bare', '--bare');
    writeFiles(box.root, { 'beside/.git': 'gitdir: .bare\n' });
    bare.git('worktree', 'add', '../another');
    bare.git('worktree', 'add', '../main', 'main');
    return { repo: box.at(path.join(box.root, 'beside/main')), cwd: '..' };
  },
  'an unlocked git-crypt repository': (box, context) => {
    useGitCrypt(box, context);
    return {
      before: (agent) => expect(agent.read('old.bin')).toBe('old\n'),
      after(agent) {
        expect(agent.read('old.bin')).toBe('old\n');
        expect(box.repo.git('cat-file', 'blob', 'main:src/new.bin')).toContain('GITCRYPT');
      },
    };
  },
  'a separate git dir': (box) => void box.repo.git('init', '--separate-git-dir', path.join(box.root, 'data')),
  'a .git that is a link': (box) => {
    fs.renameSync(path.join(box.repo.dir, '.git'), path.join(box.root, 'data'));
    fs.symlinkSync('../data', path.join(box.repo.dir, '.git'));
  },
  'the inside of a submodule': (box) => {
    addSubmodule(box);
    return { repo: box.at(path.join(box.repo.dir, 'lib')) };
  },
  'submodules, with submodule.recurse': (box) => {
    addSubmodule(box);
    settings({ 'submodule.recurse': true, 'status.submoduleSummary': true, 'diff.submodule': 'diff' })(box);
    return { before: (agent) => agent.git('submodule', 'update', '--init') };
  },
  'a shallow submodule behind its remote': (box) => {
    addSubmodule(box).commit({ 'later.txt': 'later\n' });
    return { before: (agent) => agent.git('submodule', 'update', '--init', '--depth=1') };
  },
  LFS: (box, context) => {
    needs(context, 'git-lfs');
    box.repo.git('lfs', 'install');
    box.repo.commit({ '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n', 'old.bin': 'old\n' });
    return {
      after(agent) {
        expect(agent.read('old.bin')).toBe('old\n');
        expect(box.repo.git('show', 'main:src/new.bin')).toContain('git-lfs.github.com/spec');
      },
    };
  },
  'a shallow clone': (box) => {
    box.repo.commit({ 'README.md': 'second\n' });
    return { repo: clone(box, 'shallow', '--depth=1') };
  },
  'a partial clone': (box) => {
    box.repo.git('config', 'uploadpack.allowFilter', 'true');
    return { repo: clone(box, 'partial', '--filter=blob:none', '--sparse'), sparse: true };
  },
  'a sparse checkout': () => ({ sparse: true }),
  'a sparse index': (box) => {
    settings({ 'index.sparse': true })(box);
    return { sparse: true };
  },
  'SHA-256': (box) => {
    box.env.GIT_DEFAULT_HASH = 'sha256';
    const repo = box.newRepository('sha', FILES);
    expect(repo.git('rev-parse', 'HEAD')).toHaveLength(64);
    return { repo };
  },
  reftable: (box, context) => {
    useNewestGit(context, box);
    box.repo.git('refs', 'migrate', '--ref-format=reftable');
    expect(box.repo.has('.git/reftable')).toBe(true);
  },
  'hooks that print': (box) => {
    const names = ['pre-commit', 'commit-msg', 'post-commit', 'post-checkout', 'post-merge'];
    for (const name of [...names, 'reference-transaction', 'post-index-change'])
      hook(box, name, `echo noise; echo noise >&2; echo ${name} >> "$SANDBOX/hooks"`);
    const ran = () => fs.readFileSync(path.join(box.root, 'hooks'), 'utf8').split('\n');
    return { after: () => expect(ran()).toEqual(expect.arrayContaining(names)) };
  },
  'signed commits': (box) => {
    const signer = box.program(
      'signer',
      `cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2
printf '%s\\n' '-----BEGIN PGP SIGNATURE-----' '' '-----END PGP SIGNATURE-----'`,
    );
    settings({ 'commit.gpgSign': true, 'gpg.program': signer, 'log.showSignature': true })(box);
    return { after: () => expect(box.repo.git('cat-file', 'commit', 'main')).toContain('gpgsig') };
  },
  'two clones of one remote': async (box) => {
    const [repo, twin] = [clone(box, 'a/shop'), clone(box, 'b/shop')];
    const other = await box.start('sarah', { agents: 'busy' }, { cwd: twin.dir });
    other.write({ 'other.txt': 'other\n' });
    const listed = () => listAgents(box.context({ cwd: twin.dir }), {});
    return {
      repo,
      after: () => expect.poll(listed).toMatchObject([{ id: other.id, status: 'running', added: 1 }]),
    };
  },
  'spaces and non-Latin letters in every path, in the C locale': (box) => {
    Object.assign(box.env, { LANG: 'C', LC_ALL: 'C', XDG_DATA_HOME: path.join(box.root, 'мои данные') });
    return { repo: box.newRepository("it's #1; $HOME/我的 店.app", FILES) };
  },
  'a HOME and a repository behind links': (box) => {
    fs.symlinkSync(box.root, path.join(box.root, 'link'));
    box.env.HOME = path.join(box.root, 'link/home');
    return { repo: box.at(path.join(box.root, 'link/shop')) };
  },
  'a HOME that is the repository': (box) => {
    const repo = box.newRepository('home', { ...FILES, '.gitignore': '/.local\n/.gitconfig\n' });
    return { repo };
  },
  'a translated git': (box, context) => {
    box.env.LANGUAGE = 'de';
    skipUnless(context, box.repo.git('status').includes('Auf Branch'), 'git has no German messages here');
  },
  'autocrlf and safecrlf': (box) => {
    settings({ 'core.autocrlf': 'input', 'core.safecrlf': true })(box);
    return { ending: '\r\n' };
  },
  'CRLF checkouts': (box) => {
    settings({ 'core.autocrlf': true, 'core.safecrlf': 'warn' })(box);
    return { repo: clone(box, 'crlf'), ending: '\r\n' };
  },
  'a split index': settings({ 'core.splitIndex': true, 'splitIndex.sharedIndexExpire': 'now' }),
  'an untracked cache': settings({ 'feature.manyFiles': true, 'core.untrackedCache': true }),
  'a file system monitor': (box) =>
    settings({ 'core.fsmonitor': box.program('monitor', "printf 'token\\0/\\0'") })(box),
  'settings that change what git prints': settings({
    'color.ui': 'always',
    'column.ui': 'always',
    'core.abbrev': 4,
    'core.pager': 'false',
    'diff.external': 'false',
    'diff.noprefix': true,
    'diff.mnemonicPrefix': true,
    'diff.relative': true,
    'diff.autoRefreshIndex': false,
    'format.pretty': 'oneline',
    'i18n.logOutputEncoding': 'ISO-8859-1',
    'log.decorate': 'full',
    'status.showUntrackedFiles': 'no',
    'status.showStash': true,
  }),
  'settings that change what git does': settings({
    'branch.autoSetupMerge': 'always',
    'branch.main.mergeOptions': '--no-ff --squash',
    'commit.cleanup': 'scissors',
    'commit.verbose': true,
    'core.editor': 'false',
    'core.fileMode': false,
    'core.logAllRefUpdates': false,
    'gc.auto': 1,
    'gc.autoDetach': false,
    'merge.autoStash': true,
    'merge.ff': false,
    'merge.verifySignatures': true,
    'worktree.guessRemote': true,
  }),
  'a tag and a file named like the branch': (box) => {
    box.repo.git('tag', 'main');
    box.repo.commit({ main: 'a file\n', HEAD: 'a file\n' });
    return { before: (agent) => box.repo.git('tag', agent.branch, 'refs/tags/main') };
  },
  'tmux: destroy-unattached': tmuxConfig('set -g destroy-unattached on'),
  'tmux: exit-unattached': tmuxConfig('set -s exit-unattached on'),
  'tmux: its own shell, indexes and dead panes': tmuxConfig(
    `set -g default-command false
set -g default-shell /bin/false
set -g base-index 1
set -g pane-base-index 1
set -g renumber-windows on
set -g remain-on-exit on
set -s exit-empty off`,
  ),
  'tmux: a config with an error, which opens a session': tmuxConfig(
    'new-session -d -s mine\nno-such-command',
  ),
  'tmux: hooks that rename and add windows': tmuxConfig(
    `set-hook -g after-new-session 'rename-window mine ; new-window "sleep 600"'
set-hook -g after-new-window 'split-window "sleep 600"'`,
  ),
  'tmux: hooks that fail': tmuxConfig(`set-hook -g after-new-session 'run-shell "exit 3"'
set-hook -g after-new-window 'select-window -t absent'`),
};

/** Takes one agent through every command, and checks what the user would see at each step. */
export async function runCycle(layout, context) {
  const box = sandbox({ files: FILES });
  box.program('busy', 'while :; do echo working; sleep 0.5; done');
  const recorded = installRecorder(box);
  const { repo = box.repo, cwd = '', ending = '\n', ...row } = (await layout(box, context)) ?? {};
  if (row.sparse) repo.git('sparse-checkout', 'set', 'src');
  const ctx = box.context({ cwd: path.join(repo.dir, cwd), paths: resolvePaths(box.env) });
  const branch = `refs/heads/${row.into ?? repo.git('branch', '--show-current')}`;
  const problems = async () => (await diagnose(ctx, {})).filter(({ level }) => level === 'problem');
  const changes = (checkout) => checkout.git('status', '--porcelain', '--untracked-files=all');

  const agent = await box.start('sarah', { agents: 'recorder' }, ctx);
  expect((await recorded('sarah')).cwd).toBe(agent.dir);
  await row.before?.(agent);
  agent.commit({ 'src/done.txt': agent.read('src/app.txt') }, 'café');
  agent.write({ 'src/app.txt': `two${ending}`, 'src/new.bin': 'new\n', 'src/naïve 名.txt': 'x\n' });
  const [listed, ...others] = await listAgents(ctx, {});
  expect(others).toEqual([]);
  expect(listed).toMatchObject({
    status: expect.stringMatching(/running|unknown/),
    removed: 1,
    detail: null,
  });

  const work = ['src/app.txt', 'src/done.txt', 'src/naïve 名.txt', 'src/new.bin'];
  const { files, patch, added } = await diffAgent(ctx, { name: 'sarah' });
  expect(files.map((file) => file.path)).toEqual(work);
  expect(patch).toContain('--- a/src/app.txt\n+++ b/src/app.txt\n@@ -1 +1 @@\n-one\n+two\n');
  expect(listed.added).toBe(added);

  if (!row.into) repo.commit({ 'mine.txt': repo.read('README.md') });
  const before = repo.git('rev-parse', branch);
  const landed = await checkpoint(ctx, { name: 'sarah', message: 'the rest', into: row.into });
  expect(landed).toMatchObject({ before, after: repo.git('rev-parse', branch), files: work });
  expect(landed.commits.map(({ subject }) => subject)).toEqual(['café', 'the rest']);
  if (!row.into) expect(repo.read('src/new.bin').trim()).toBe('new');
  expect([changes(repo), changes(agent)]).toEqual(['', '']);

  const later = { 'src/new.bin': 'newer\n', 'src/notes.bin': 'notes\n' };
  agent.write(later);
  expect(await killAgents(ctx, { names: ['sarah'] })).toMatchObject([
    { killed: true, snapshot: expect.any(String), left: [], problem: undefined },
  ]);
  expect(box.sessions()).not.toContain(agent.session);
  expect(await undo(ctx, {})).toMatchObject({ restored: [{ worktree: agent.dir }], problems: [] });
  expect(changes(agent)).toBe(' M src/new.bin\n?? src/notes.bin');
  expect(agent.read('src/notes.bin').trim()).toBe('notes');

  fs.rmSync(path.join(box.root, 'sarah.cwd'));
  expect(await resumeAgents(ctx, { names: ['sarah'] })).toMatchObject([{ resumed: true }]);
  await written(path.join(box.root, 'sarah.cwd'));
  expect(await recorded('sarah')).toMatchObject({ cwd: agent.dir, args: [] });
  expect(await problems()).toEqual([]);
  await row.after?.(agent);

  await stopAgents(ctx, { names: ['sarah'] });
  expect((await prune(ctx, {})).agents).toMatchObject([{ removed: false }]);
  const last = await checkpoint(ctx, { name: 'sarah', into: row.into });
  expect(last.files).toEqual(Object.keys(later));
  await undo(ctx, {});
  expect([repo.git('rev-parse', branch), changes(repo)]).toEqual([landed.after, '']);
  await checkpoint(ctx, { name: 'sarah', into: row.into, squash: true });
  expect((await prune(ctx, {})).agents).toMatchObject([{ removed: true }]);

  expect(await listAgents(ctx, {})).toEqual([]);
  expect(await problems()).toEqual([]);
  expect(repo.git('for-each-ref', `refs/heads/${agent.branch}`)).toBe('');
  expect(repo.git('show', `${branch}:far/away.txt`)).toBe('far');
  expect(box.warnings).toEqual([]);
}
