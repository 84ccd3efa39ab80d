import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { checkKept } from '../../src/fleet/doctor/kept.ts';
import { checkMovedHistory } from '../../src/fleet/doctor/moved-history.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { openProject } from '../../src/fleet/project.ts';
import { resumeAgents } from '../../src/fleet/session/resume.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { collectGarbage, filesIn, killOne, undoWhole } from '../support/removal.ts';
import { sandbox } from '../support/sandbox.ts';
import { ALLOWS_ANY_NAME, skipUnless } from '../support/stubs.ts';

const IGNORES = { '.gitignore': '.env*\ndata/\nlocal/\nbuild/\nnode_modules/\n*.o\n', 'src/a.c': 'a\n' };

const setUp = (box, agent) =>
  expect.poll(() => fs.existsSync(path.join(box.paths.agent(agent.id), 'setup.done'))).toBe(true);

describe('ignored files', () => {
  test('what the agent made or changed comes back, and nothing else is kept', async () => {
    const setup = 'mkdir -p build; echo b > build/made; echo e > build/edited; echo X=1 >> .env';
    const box = sandbox({ files: IGNORES, config: `copy: [.env*, local/]\nsetup: ${setup}\n` });
    box.repo.write({ '.env': 'A=1\n', '.env.test': 'old\n', 'local/same': 's', 'local/changed': 'c' });
    const sarah = await box.start('sarah');
    await setUp(box, sarah);
    sarah.write({
      '.env': 'A=1\nKEY=2\n',
      'local/changed': 'C',
      'build/edited': 'mine',
      'data/deep/rows.csv': '1,2\n',
      'src/a.o': 'object',
      'src/b.c': 'b\n',
      'node_modules/left/index.js': 'x',
      'data/__pycache__/x.pyc': 'x',
      'build/env/pyvenv.cfg': 'x',
    });
    fs.symlinkSync('nowhere', path.join(sarah.dir, 'data/link'));
    const accented = Buffer.from('é.o', ALLOWS_ANY_NAME ? 'latin1' : 'utf8');
    const oddName = Buffer.concat([Buffer.from(`${sarah.dir}/src/`), accented]);
    fs.writeFileSync(oddName, 'odd');
    const { ino } = fs.statSync(path.join(sarah.dir, 'data/deep/rows.csv'));

    const { kill } = await checkpoint(box.context(), { name: 'sarah', kill: true });
    const paths = [
      '.env',
      'build/edited',
      'data/deep/',
      'data/link',
      'local/changed',
      'src/a.o',
      'src/\uFFFD.o',
    ];
    expect(kill.kept).toMatchObject({ paths, more: 0, git: [], bytes: 35 });
    expect(filesIn(path.join(kill.kept.folder, 'files'))).toHaveLength(paths.length);
    expect(fs.statSync(path.join(kill.kept.folder, 'files/data/deep/rows.csv')).ino).toBe(ino);
    expect(await checkKept(box.context())).toMatchObject([
      { message: expect.stringMatching(/^35 B of 1 removed/) },
    ]);

    box.repo.write({ '.env.test': 'new\n' });
    await undoWhole(box);
    const contents = ['.env', '.env.test', 'local/same', 'local/changed', 'data/deep/rows.csv'].map(
      sarah.read,
    );
    expect(contents).toEqual(['A=1\nKEY=2\n', 'new\n', 's', 'C', '1,2\n']);
    expect(fs.readFileSync(oddName, 'utf8')).toBe('odd');
    expect(fs.readlinkSync(path.join(sarah.dir, 'data/link'))).toBe('nowhere');
    expect(await checkKept(box.context())).toEqual([]);

    // Setup runs again, and writes to two files that must stay as the agent left them.
    await resumeAgents(box.context(), { names: ['sarah'] });
    await setUp(box, sarah);
    expect(['.env', 'build/edited', 'build/made'].map(sarah.read)).toEqual(['A=1\nKEY=2\n', 'mine', 'b\n']);
    expect((await killOne(box, 'sarah')).kept.paths).toEqual(paths.toSpliced(2, 2, 'data/'));
  });

  test('an agent that wrote none has no kept folder', async () => {
    const box = sandbox({ files: IGNORES, config: 'copy: [.env]\n' });
    box.repo.write({ '.env': 'A=1\n' });
    (await box.start('sarah')).commit({ 'x.txt': 'x\n' });
    box.repo.write({ '.env': 'A=22\n' });
    box.repo.commit({ 'later.txt': '' });
    await checkpoint(box.context(), { name: 'sarah' });
    expect((await killOne(box, 'sarah')).kept).toBeNull();
    expect(await checkKept(box.context())).toEqual([]);
  });

  test('an old folder that the agent moved in is its own', async () => {
    const box = sandbox({ files: IGNORES });
    box.at(box.root).write({ 'download/rows.csv': '1\n' });
    box.repo.commit({ 'later.txt': '' });
    const sarah = await box.start('sarah');
    fs.renameSync(path.join(box.root, 'download'), path.join(sarah.dir, 'data'));
    expect((await killOne(box, 'sarah')).kept?.paths).toEqual(['data/']);
  });

  test('come back after the repository has moved', async () => {
    const box = sandbox({ files: IGNORES });
    (await box.start('sarah')).write({ 'data/x': 'x' });
    await killOne(box, 'sarah');
    fs.renameSync(box.repo.dir, path.join(box.root, 'moved'));
    box.repo = box.at(path.join(box.root, 'moved'));
    await box.start('john');
    const project = await openProject(box.context());
    const [finding] = await checkMovedHistory(box.context(), project);
    await finding.fix();
    expect(await checkMovedHistory(box.context(), project)).toEqual([]);
    expect(box.at((await undoWhole(box)).worktree).read('data/x')).toBe('x');
  });

  test('a secret that is left out of the snapshot is kept', async () => {
    const box = sandbox();
    const sarah = await box.start('sarah');
    sarah.write({ '.env': 'KEY=secret\n' });
    const { stdout } = await box.muster(['kill', 'sarah']);
    expect(stdout).toContain('kept for undo (11 B): .env');
    await undoWhole(box);
    expect(sarah.read('.env')).toBe('KEY=secret\n');
  });

  test('a teardown can read them, and deletes nothing that is kept', async () => {
    const box = sandbox({ files: IGNORES, config: 'teardown: cp .env "$SANDBOX/seen" && git clean -fdx\n' });
    const sarah = await box.start('sarah');
    sarah.write({ '.env': 'KEY=2\n', 'data/x': 'x' });
    await killOne(box, 'sarah');
    await undoWhole(box);
    expect([box.at(box.root).read('seen'), sarah.read('data/x')]).toEqual(['KEY=2\n', 'x']);
  });

  test('are kept from a worktree on another file system', async (context) => {
    const box = sandbox({ files: IGNORES });
    const isElsewhere =
      fs.existsSync('/dev/shm') && fs.statSync('/dev/shm').dev !== fs.statSync(box.root).dev;
    skipUnless(context, isElsewhere, 'there is no second file system to write to');
    const root = fs.mkdtempSync('/dev/shm/muster-');
    onTestFinished(() => fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
    box.repo.commit({ 'muster.yaml': `worktreeRoot: ${root}\n` });
    const sarah = await box.start('sarah');
    sarah.write({ 'data/run.sh': 'true\n' });
    fs.chmodSync(path.join(sarah.dir, 'data/run.sh'), 0o750);
    await killOne(box, 'sarah');
    await undoWhole(box);
    expect(fs.statSync(path.join(sarah.dir, 'data/run.sh'))).toMatchObject({ size: 5, mode: 0o100750 });
  });

  test("an agent whose files can't be kept stays, unless that is forced", async () => {
    const box = sandbox({ files: IGNORES });
    const sarah = await box.start('sarah');
    sarah.write({ 'data/x': 'x' });
    fs.writeFileSync(path.join(box.paths.repository(path.join(box.repo.dir, '.git')), 'kept'), '');
    const [refused] = await killAgents(box.context(), { names: ['sarah'] });
    expect(refused).toMatchObject({ killed: false, problem: { hint: expect.stringContaining('--force') } });
    expect(sarah.read('data/x')).toBe('x');
    expect(await killAgents(box.context(), { names: ['sarah'], force: true })).toMatchObject([
      { killed: true },
    ]);
    expect(box.warnings.join()).toContain("couldn't be kept");
  });

  test('expire after keepDays without a prune, and undo then says so', async () => {
    const box = sandbox({ files: IGNORES, config: 'keepDays: 7\n' });
    const killedDaysAgo = async (name, days) => {
      (await box.start(name)).write({ 'data/x': 'x' });
      const { folder } = (await killOne(box, name)).kept;
      const then = new Date(Date.now() - days * 86_400_000);
      fs.utimesSync(path.join(folder, 'manifest.json'), then, then);
      return folder;
    };
    const folders = [await killedDaysAgo('john', 6), await killedDaysAgo('sarah', 8)];
    await box.start('emma');
    expect(folders.map((folder) => fs.existsSync(folder))).toEqual([true, false]);
    expect((await undo(box.context(), {})).restored).toHaveLength(1);
    expect(box.warnings.join()).toContain('which has expired: data/');
  });
});

describe('nested repositories', () => {
  test('of every kind come back whole', async () => {
    const box = sandbox({ files: IGNORES });
    const sarah = await box.start('sarah');
    const make = (folder, files?) =>
      box.newRepository(path.relative(box.root, path.join(sarah.dir, folder)), files);
    const plain = ['tool', 'data/tool', 'node_modules/@scope/fork'].map((folder) => make(folder));
    const inTrackedFolder = make('src', { 'a.c': 'a\n' });
    make('unborn', {}).write({ x: 'x' });
    plain[0].commit({ '.cache/tracked': 't' });
    plain[0].write({ '.cache/tracked': 'edited', 'node_modules/x/index.js': 'x' });
    sarah.git('clone', '--bare', '--no-hardlinks', 'data/tool', 'bare.git');
    sarah.git('worktree', 'add', '--detach', 'local/side');
    const side = box.at(path.join(sarah.dir, 'local/side'));
    side.commit({ 'side.txt': 's\n' });
    const all = [...plain, inTrackedFolder, side, box.at(path.join(sarah.dir, 'bare.git'))];
    const look = () => all.map((each) => each.git('log', '--format=%H', '--name-only'));
    const before = look();

    expect((await killOne(box, 'sarah')).kept.paths).toEqual([
      'bare.git/',
      'data/tool/',
      'local/side/',
      'node_modules/@scope/fork/',
      'src/',
      'tool/',
      'unborn/',
    ]);
    box.repo.git('worktree', 'prune');
    collectGarbage(box);
    await undoWhole(box);
    expect(look()).toEqual(before);
    expect([plain[0].git('status', '--short'), sarah.read('unborn/x')]).toEqual([' M .cache/tracked', 'x']);
  });

  test('submodules come back, also in another folder and after a deinit', async () => {
    const box = sandbox();
    const library = box.newRepository('library');
    box.repo.git('config', '--global', 'protocol.file.allow', 'always');
    for (const folder of ['vendor/lib', 'old']) box.repo.git('submodule', 'add', library.dir, folder);
    box.repo.git('commit', '-m', 'add libraries');
    const sarah = await box.start('sarah');
    sarah.git('submodule', 'update', '--init');
    const [lib, old] = ['vendor/lib', 'old'].map((folder) => box.at(path.join(sarah.dir, folder)));
    const commits = [lib.commit({ 'x.txt': 'x\n' }), old.commit({ 'y.txt': 'y\n' })];
    lib.write({ 'x.txt': 'edited\n' });
    sarah.git('submodule', 'deinit', '--force', 'old');

    await killOne(box, 'sarah');
    sarah.write({ squatter: '' });
    const back = box.at((await undoWhole(box)).worktree);
    expect(back.dir).not.toBe(sarah.dir);
    expect(back.git('-C', 'vendor/lib', 'status', '--short')).toBe(' M x.txt');
    expect(back.git('-C', 'vendor/lib', 'rev-parse', 'HEAD')).toBe(commits[0]);
    back.git('submodule', 'update', '--init', 'old');
    expect(back.git('-C', 'old', 'show', `${commits[1]}:y.txt`)).toBe('y');
  });

  test("one that replaced the worktree's .git is kept with its files", async () => {
    const box = sandbox();
    const sarah = await box.start('sarah');
    sarah.write({ '.git': null });
    sarah.git('init');
    const commit = sarah.commit({ 'x.txt': 'x\n' });
    const killed = await killOne(box, 'sarah');
    expect(killed).toMatchObject({ left: [], kept: { paths: ['.git/'] } });
    expect(box.repo.git('show', `${killed.snapshot}:x.txt`)).toBe('x');
    await undoWhole(box);
    expect([sarah.git('rev-parse', 'HEAD'), sarah.read('x.txt')]).toEqual([commit, 'x\n']);
    expect(Object.keys(box.state().agents)).toHaveLength(1);
  });
});
