import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { describeNothing } from '../../../src/base/text/landing-words.ts';
import { diffAgent } from '../../../src/fleet/changes/diff.ts';
import { checkpoint } from '../../../src/fleet/checkpoint/checkpoint.ts';
import { listAgents } from '../../../src/fleet/list/list.ts';
import { sandbox } from '../../support/sandbox.ts';

const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';

async function setUp(files = {}) {
  const box = sandbox({ files: { 'a.txt': LINES, 'b.txt': 'b\n', 'c.txt': 'c\n', ...files } });
  const sarah = await box.start('sarah');
  return {
    box,
    repo: box.repo,
    sarah,
    land: (input = {}) => checkpoint(box.context(), { name: 'sarah', ...input }),
    subjects: (ref = 'main') => box.repo.git('log', '--format=%s', ref).split('\n'),
    pending: async () => (await diffAgent(box.context(), { name: 'sarah' })).files.map((file) => file.path),
    hook: (name, body) =>
      fs.writeFileSync(path.join(box.repo.dir, '.git/hooks', name), `#!/bin/sh\n${body}\n`, { mode: 0o755 }),
  };
}

describe('landing', () => {
  test("rebases the agent's commits and pending work onto a branch that has moved", async () => {
    const { repo, sarah, land, subjects, pending } = await setUp();
    sarah.write({ 'x.txt': 'x\n' });
    sarah.git('add', '.');
    sarah.git(
      'commit',
      '-m',
      'add x',
      '--author=Agent <agent@example.com>',
      '--date=2020-01-02T03:04:05+02:00',
    );
    sarah.write({ 'y.txt': 'y\n', 'b.txt': null });
    const mine = repo.commit({ 'later.txt': 'later\n' }, 'later');
    expect(await pending()).toEqual(['b.txt', 'x.txt', 'y.txt']);

    expect(await land({ message: '# add y' })).toMatchObject({
      outcome: 'landed',
      before: mine,
      added: 2,
      removed: 1,
    });
    expect(subjects()).toEqual(['# add y', 'add x', 'later', 'first']);
    expect(repo.git('rev-parse', 'main~2')).toBe(mine);
    expect(repo.git('log', '-1', '--format=%an %aI', 'main~1')).toBe('Agent 2020-01-02T03:04:05+02:00');
    expect(repo.git('status', '--porcelain')).toBe('');
    expect(sarah.git('rev-parse', 'HEAD')).toBe(repo.git('rev-parse', 'main'));
    expect(sarah.git('status', '--porcelain')).toBe('');
    expect(await pending()).toEqual([]);
  });

  test.each([false, true])('can be repeated on the same lines (squash: %s)', async (squash) => {
    const { repo, sarah, land, subjects } = await setUp();
    for (const round of [1, 2, 3]) {
      sarah.commit({ 'b.txt': `draft ${round}\n` }, `draft ${round}`);
      sarah.write({ 'b.txt': `final ${round}\n` });
      repo.commit({ 'c.txt': `mine ${round}\n` }, `mine ${round}`);
      await land({ squash, message: `round ${round}` });
      expect([repo.read('b.txt'), repo.read('c.txt')]).toEqual([`final ${round}\n`, `mine ${round}\n`]);
    }
    expect(subjects()).toHaveLength(squash ? 7 : 10);
    expect(await land()).toMatchObject({ outcome: 'nothing' });
  });

  test('tells an agent that has no work from one whose work has landed', async () => {
    const { box, sarah, land } = await setUp();
    sarah.write({ '.env': 'KEY=1\n' });
    expect(describeNothing(await land())).toBe('Nothing to land: sarah has no work.');
    sarah.write({ 'b.txt': 'new\n' });
    await land();
    expect(describeNothing(await land())).toBe("Nothing to land: main already has all of sarah's work.");

    const john = await box.start('john');
    john.commit({ 'c.txt': 'new\n' }, 'change c');
    box.repo.git('merge', '--ff-only', john.git('rev-parse', 'HEAD'));
    expect(await land({ name: 'john' })).toMatchObject({ outcome: 'nothing', empty: false });
  });

  test("lands only the agent's own commits when it started from another branch", async () => {
    const { box, repo, subjects } = await setUp();
    repo.git('switch', '-c', 'feature');
    repo.commit({ 'feature.txt': 'f\n' }, 'feature');
    const john = await box.start('john');
    john.commit({ 'john.txt': 'j\n' }, 'by john');
    await checkpoint(box.context(), { name: 'john', into: 'main' });
    expect(subjects()).toEqual(['by john', 'first']);
    expect(repo.git('branch', '--show-current')).toBe('feature');
    expect(john.has('feature.txt')).toBe(true);
  });

  test('updates a branch that is checked out in another worktree', async () => {
    const { box, repo, sarah, land } = await setUp();
    const other = box.at(path.join(box.root, 'other'));
    repo.git('worktree', 'add', '-b', 'release', other.dir);
    sarah.write({ 'b.txt': 'new\n' });
    await land({ into: 'release' });
    expect([other.read('b.txt'), other.git('status', '--porcelain'), repo.read('b.txt')]).toEqual([
      'new\n',
      '',
      'b\n',
    ]);
  });

  test('lands work whose conflict the agent settled in a merge', async () => {
    const { repo, sarah, land, pending } = await setUp();
    sarah.commit({ 'b.txt': 'hers\n' });
    repo.commit({ 'b.txt': 'mine\n', 'later.txt': 'later\n' });
    expect(() => sarah.git('merge', 'main')).toThrow();
    await expect(land()).rejects.toThrow('middle of a merge');
    sarah.commit({ 'b.txt': 'both\n' });
    expect(await pending()).toEqual(['b.txt']);
    await land();
    expect(repo.read('b.txt')).toBe('both\n');
    expect(repo.git('rev-list', '--merges', 'main')).toBe('');
  });

  test('a dry run changes nothing', async () => {
    const { repo, sarah, land } = await setUp();
    sarah.write({ 'x.txt': 'x\n' });
    const refs = repo.git('for-each-ref');
    expect(await land({ dryRun: true, kill: true })).toMatchObject({ outcome: 'dry-run', files: ['x.txt'] });
    expect([repo.git('for-each-ref'), sarah.git('status', '--porcelain')]).toEqual([refs, '?? x.txt']);
  });

  test('--kill removes the agent once its work has landed', async () => {
    const { box, sarah, land } = await setUp();
    sarah.write({ 'x.txt': 'x\n' });
    expect(await land({ kill: true })).toMatchObject({
      outcome: 'landed',
      kill: { killed: true, snapshot: null },
    });
    expect(await listAgents(box.context(), {})).toEqual([]);
  });

  test('checkpoints at once take turns', async () => {
    const { box, repo, sarah } = await setUp();
    const agents = [sarah, await box.start('john'), await box.start('emma')];
    for (const agent of agents) agent.write({ [`${agent.name}.txt`]: 'x\n' });
    const results = await Promise.all(agents.map(({ name }) => box.muster(['checkpoint', name])));
    expect(results.map((result) => result.exitCode)).toEqual([0, 0, 0]);
    expect(agents.map(({ name }) => repo.has(`${name}.txt`))).toEqual([true, true, true]);
    expect(repo.git('status', '--porcelain')).toBe('');
  });

  test('from a detached HEAD it asks for a branch', async () => {
    const { repo, sarah, land } = await setUp();
    sarah.write({ 'x.txt': 'x\n' });
    repo.git('switch', '--detach');
    await expect(land()).rejects.toMatchObject({
      kind: 'usage',
      details: { hint: expect.stringContaining('--into') },
    });
    await expect(land({ into: 'mian' })).rejects.toMatchObject({ details: { hint: 'did you mean main?' } });
    expect(await land({ into: 'main' })).toMatchObject({ outcome: 'landed' });
  });
});

describe("the user's checkout", () => {
  test('keeps staged, unstaged and untracked changes, whether work lands or conflicts', async () => {
    const { box, repo, sarah, land } = await setUp();
    repo.git('config', 'merge.autoStash', 'true');
    repo.git('config', 'branch.main.mergeOptions', '--squash');
    repo.write({ 'b.txt': 'staged\n', 'c.txt': 'unstaged\n', 'new.txt': 'untracked\n' });
    repo.git('add', 'b.txt');
    const mine = () => [repo.git('status', '--porcelain'), ...['b.txt', 'c.txt', 'new.txt'].map(repo.read)];
    const before = mine();
    const john = await box.start('john');
    john.write({ 'a.txt': 'john\n' });
    sarah.write({ 'a.txt': 'sarah\n' });

    await land();
    expect(mine()).toEqual(before);
    const refused = await box.muster(['checkpoint', 'john']);
    expect(refused).toMatchObject({
      exitCode: 3,
      stderr: expect.stringContaining("john's work conflicts with main in a.txt"),
    });
    expect(mine()).toEqual(before);
    expect([repo.read('a.txt'), john.git('status', '--porcelain')]).toEqual(['sarah\n', ' M a.txt']);
  });

  test.each([
    ['an edit', { 'b.txt': 'mine\n' }, 'b.txt'],
    ['a deletion', { 'b.txt': null }, 'b.txt'],
    ['an untracked file', { 'new.txt': 'mine\n' }, 'new.txt'],
    ['an ignored file', { '.env': 'mine\n' }, '.env'],
  ])('refuses to overwrite %s', async (_, mine, file) => {
    const { repo, sarah, land, subjects } = await setUp({ '.gitignore': '.env\n' });
    sarah.write({ [file]: 'hers\n' });
    sarah.git('add', '--force', file);
    repo.write(mine);
    await expect(land()).rejects.toMatchObject({ kind: 'conflict', details: { files: [file] } });
    expect(repo.has(file) ? repo.read(file) : null).toBe(mine[file]);
    expect(subjects()).toEqual(['first']);
  });

  test('a file can replace a folder, and a folder a file', async () => {
    const { repo, sarah, land } = await setUp({ 'dir/inner.txt': 'i\n' });
    sarah.write({ dir: null, 'b.txt': null });
    sarah.write({ dir: 'now a file\n', 'b.txt/inner': 'now a folder\n' });
    await land();
    expect([repo.read('dir'), repo.read('b.txt/inner')]).toEqual(['now a file\n', 'now a folder\n']);
  });

  test('is left alone in the middle of a rebase', async () => {
    const { repo, sarah, land } = await setUp();
    sarah.write({ 'x.txt': 'x\n' });
    repo.commit({ 'c.txt': 'mine\n' });
    expect(() => repo.git('rebase', '--exec', 'false', 'HEAD~1')).toThrow();
    await expect(land()).rejects.toThrow('middle of a rebase');
    await expect(land({ into: 'main' })).rejects.toThrow('middle of a rebase');
  });

  test('keeps its ignored folder when the worktree has a link to it', async () => {
    const { repo, sarah, land } = await setUp({ '.gitignore': 'node_modules/\n' });
    repo.write({ 'node_modules/pkg/index.js': 'x' });
    fs.symlinkSync(path.join(repo.dir, 'node_modules'), path.join(sarah.dir, 'node_modules'));
    fs.symlinkSync('/etc/hosts', path.join(sarah.dir, 'wanted-link'));
    expect(await land()).toMatchObject({ files: ['wanted-link'] });
    expect(repo.read('node_modules/pkg/index.js')).toBe('x');
  });
});

describe('while a checkpoint runs', () => {
  test('files that the agent writes are kept for the next one', async () => {
    const { repo, sarah, land, pending, hook } = await setUp();
    repo.commit({ 'a.txt': LINES.replace('one', 'mine') });
    hook('post-commit', 'echo late > late.txt; sed s/seven/late/ a.txt > t; mv t a.txt; rm "$0"');
    sarah.write({ 'x.txt': 'x\n' });

    await land({ squash: true });
    expect(await pending()).toEqual(['a.txt', 'late.txt']);
    await land();
    expect([repo.read('a.txt'), repo.read('late.txt')]).toEqual([
      LINES.replace('one', 'mine').replace('seven', 'late'),
      'late\n',
    ]);
  });

  test('a commit that the user makes is kept', async () => {
    const { repo, sarah, land, subjects, hook } = await setUp();
    const commitOnMain = `env -u GIT_DIR -u GIT_INDEX_FILE git -C '${repo.dir}' commit --allow-empty -qm meanwhile`;
    hook('pre-commit', `rm "$0"; ${commitOnMain}`);
    sarah.write({ 'x.txt': 'x\n' });
    await land({ message: 'hers' });
    expect(subjects()).toEqual(['hers', 'meanwhile', 'first']);
  });
});

describe('hooks and signing', () => {
  test("a hook's refusal is shown, and the work is kept", async () => {
    const box = sandbox();
    box.repo.write({ 'hooks/pre-commit': '#!/bin/sh\necho "no tabs, please"; exit 1\n' });
    fs.chmodSync(path.join(box.repo.dir, 'hooks/pre-commit'), 0o755);
    box.repo.git('add', '.');
    box.repo.git('commit', '-m', 'hook');
    box.repo.git('config', 'core.hooksPath', 'hooks');
    const [config, tip] = [box.repo.read('.git/config'), box.repo.git('rev-parse', 'main')];
    const sarah = await box.start('sarah');
    sarah.write({ 'x.txt': 'x\n' });

    const result = await box.muster(['checkpoint', 'sarah', '--kill']);
    expect(result).toMatchObject({
      exitCode: 1,
      stdout: '',
      stderr: expect.stringContaining('no tabs, please'),
    });
    expect([sarah.read('x.txt'), box.repo.read('.git/config'), box.repo.git('rev-parse', 'main')]).toEqual([
      'x\n',
      config,
      tip,
    ]);
  });

  test("a squash's message goes through commit-msg", async () => {
    const { sarah, land, hook, repo } = await setUp();
    sarah.commit({ 'x.txt': 'x\n' });
    hook('commit-msg', 'grep -q ^feat "$1" && printf "\\nVetted: yes\\n" >> "$1"');
    await expect(land({ squash: true, message: 'stuff' })).rejects.toThrow('commit-msg');
    await land({ squash: true, message: 'feat: x' });
    expect(repo.git('log', '-1', '--format=%B')).toBe('feat: x\n\nVetted: yes');
  });

  const SIGNER = `cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '-----BEGIN PGP SIGNATURE-----\\nx\\n-----END PGP SIGNATURE-----\\n'`;

  async function withSigner(body) {
    const scene = await setUp();
    scene.sarah.commit({ 'x.txt': 'x\n' });
    scene.sarah.write({ 'y.txt': 'y\n' });
    scene.repo.commit({ 'later.txt': 'later\n' }, 'later');
    scene.repo.git('config', 'gpg.program', scene.box.program('signer', body));
    for (const key of ['commit.gpgSign', 'log.showSignature']) scene.repo.git('config', key, 'true');
    return scene;
  }

  test('rebased commits are signed', async () => {
    const { repo, land } = await withSigner(SIGNER);
    expect((await land({ message: 'y' })).commits.map((commit) => commit.subject)).toEqual(['change', 'y']);
    for (const commit of ['main', 'main~1'])
      expect(repo.git('cat-file', 'commit', commit)).toContain('gpgsig');
  });

  test.each([
    ['fails', 'exit 1', /Signing the commit failed/],
    ['never answers', 'sleep 600', /Signing the commit got no answer/],
  ])('a signer that %s lands nothing', async (_, body, message) => {
    const { box, sarah, land, subjects } = await withSigner(body);
    await expect(land({ kill: true })).rejects.toThrow(message);
    expect([subjects(), sarah.read('y.txt')]).toEqual([['later', 'first'], 'y\n']);
    expect(await listAgents(box.context(), {})).toMatchObject([{ added: 2 }]);
  });
});
