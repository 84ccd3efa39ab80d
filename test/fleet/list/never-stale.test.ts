import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ignoring } from '../../../src/base/error.ts';
import { poll } from '../../../src/base/poll.ts';
import { killAgents } from '../../../src/fleet/kill/kill.ts';
import { readAgentStatuses } from '../../../src/fleet/status/read-status.ts';
import { readAgents } from '../../../src/state/store.ts';
import { systemLimits } from '../../../src/worktree/watch/file-events.ts';
import { rememberingLs } from '../../support/remembering-ls.ts';
import { sandbox, writeFiles } from '../../support/sandbox.ts';

const FILES = { '.gitignore': 'build/\n*.log\n', 'src/deep/a.js': 'a\n', 'lib/b.js': 'b\n' };

async function scene(limits = {}) {
  const box = sandbox({ files: FILES });
  const ann = await box.start('ann');
  const ls = rememberingLs(box, limits);
  const added = async () => (await ls.list())[0].added;
  expect(await added()).toBe(0);
  if (process.platform === 'linux' && limits.isOrdered !== false) await ls.untilWatched();
  const move = (from, to) => fs.renameSync(path.join(ann.dir, from), path.join(ann.dir, to));
  return { box, ann, ls, added, move };
}

/** Files count as settled once the clock has moved on, and only then is their size stored. */
function settleFiles() {
  const now = Date.now;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + 5000);
  onTestFinished(() => clock.mockRestore());
}

/** How many watches this process holds on the folders of these paths, as the kernel tells it. */
function watchesOn(...folders) {
  const inodes = folders.map((folder) => `ino:${fs.statSync(folder).ino.toString(16)} `);
  // Another thread may close a file at any moment.
  const infoOf = (fd) => ignoring(['ENOENT'], () => fs.readFileSync(`/proc/self/fdinfo/${fd}`, 'utf8'));
  return fs
    .readdirSync('/proc/self/fdinfo')
    .flatMap((fd) => infoOf(fd)?.split('\n') ?? [])
    .filter((line) => line.startsWith('inotify') && inodes.some((inode) => line.includes(inode))).length;
}

describe.runIf(process.platform === 'linux')('with ordered file events', () => {
  test('git runs only where something changed, and ignored folders are not watched', async () => {
    const { box, ann, ls } = await scene();
    const bob = await box.start('bob');
    ann.write({ 'build/out.js': 'x\n', 'dev.log': 'x\n' });
    await ls.untilWatched();
    expect(watchesOn(path.join(ann.dir, 'src/deep'))).toBe(1);
    expect(watchesOn(path.join(ann.dir, 'build'))).toBe(0);

    ann.write({ 'build/out.js': 'y\n', 'dev.log': 'y\n' });
    bob.commit({ 'lib/b.js': 'b\nc\n' });
    expect(await ls.surveyed()).toEqual([bob.dir]);

    await killAgents(box.context(), { names: ['ann', 'bob'] });
    await expect.poll(() => watchesOn(path.join(box.repo.dir, '.git')), { timeout: 20_000 }).toBe(0);
  });

  test('the first listing asks git no more than one without a service, and the watches follow', async () => {
    const box = sandbox({ files: FILES });
    const ann = await box.start('ann');
    ann.write({ 'build/out.js': 'x\n' });
    const ls = rememberingLs(box);
    expect(await ls.statuses()).toEqual([ann.dir]);
    await expect.poll(() => watchesOn(path.join(ann.dir, 'src/deep'))).toBe(1);
  });

  test("a link counts or not as soon as the user's checkout ignores its folder", async () => {
    const { box, ann, ls, added } = await scene();
    fs.symlinkSync(box.home, path.join(ann.dir, 'lib/cache'));
    ann.write({ 'c.js': '1\n' });
    settleFiles();
    expect(await added()).toBe(2);
    for (const file of ['.gitignore', 'lib/.gitignore']) {
      await ls.untilWatched();
      box.repo.write({ [file]: 'cache/\n' });
      expect(await added()).toBe(1);
      box.repo.write({ [file]: '' });
      expect(await added()).toBe(2);
    }
    fs.symlinkSync(box.home, path.join(box.repo.dir, 'lib/cache'));
    expect(await added()).toBe(1);
  });

  test('a burst that overflows the queue hides no edit and no new folder', async () => {
    const { ann, added } = await scene();
    ann.write({ 'one.log': '', 'two.log': '' });
    await added();
    // Nothing is read until this loop ends. The system would merge equal events, so two files take turns.
    const logs = ['one.log', 'two.log'].map((name) => fs.openSync(path.join(ann.dir, name), 'a'));
    for (let n = 0; n <= systemLimits().queue; n++) fs.writeSync(logs[n % 2], 'x');
    for (const log of logs) fs.closeSync(log);
    ann.write({ 'new/c.js': 'c\n' });
    // The queue has room again by the time of the listing, so its marker arrives.
    await new Promise((resolve) => setImmediate(() => setImmediate(resolve)));
    expect(await added()).toBe(1);
    ann.write({ 'new/c.js': 'c\nd\n' });
    expect(await added()).toBe(2);
  });

  test('a worktree that needs more watches than are left gets none, and is read by git', async () => {
    const { ann, added } = await scene({ watches: 24 });
    ann.write(Object.fromEntries(Array.from({ length: 24 }, (_, n) => [`many/${n}/c.js`, 'c\n'])));
    expect(await added()).toBe(24);
    await expect.poll(() => watchesOn(ann.dir, path.join(ann.dir, 'many'))).toBe(0);
    ann.write({ 'many/13/c.js': 'c\nd\n' });
    expect(await added()).toBe(25);
  });
});

test('folders that are made, moved and replaced stay watched', async () => {
  const { ann, added, move } = await scene();
  ann.write({ 'new/inner/c.js': '1\n' });
  expect(await added()).toBe(1);
  move('new', 'moved');
  ann.write({ 'new/inner/c.js': '' });
  expect(await added()).toBe(1);
  ann.write({ 'new/inner/c.js': '2\n' });
  expect(await added()).toBe(2);
  ann.write({ 'moved/inner/c.js': '1\n3\n' });
  expect(await added()).toBe(3);
  ann.write({ new: null, 'new/inner/c.js': '' });
  expect(await added()).toBe(2);
  ann.write({ 'new/inner/c.js': '4\n' });
  expect(await added()).toBe(3);
});

test('a worktree whose parent folder is moved away, or that is replaced by a copy, is noticed', async () => {
  const { ann, ls, added } = await scene();
  const parent = path.dirname(ann.dir);
  fs.renameSync(parent, `${parent}.old`);
  expect(await ls.list()).toMatchObject([{ detail: 'its worktree is missing' }]);
  fs.cpSync(`${parent}.old`, parent, { recursive: true });
  expect(await added()).toBe(0);
  ann.write({ 'lib/b.js': 'b\nc\n' });
  expect(await added()).toBe(1);
});

test('every kind of ignore file counts at once, and what it uncovers is watched', async () => {
  const { box, ann, added } = await scene();
  ann.write({ 'tmp/c.js': '1\n' });
  const linked = path.join(box.home, 'dotfiles/ignore');
  writeFiles(box.home, { 'dotfiles/ignore': '' });
  fs.symlinkSync(linked, path.join(box.home, 'rules'));
  const files = [
    path.join(box.repo.dir, '.git/info/exclude'),
    path.join(box.home, '.config/git/ignore'),
    linked,
  ];
  for (const [n, file] of files.entries()) {
    if (file === linked) box.repo.git('config', '--global', 'core.excludesFile', '~/rules');
    expect(await added()).toBe(n + 1);
    writeFiles('/', { [file]: 'tmp/\n' });
    expect(await added()).toBe(0);
    writeFiles('/', { [file]: '' });
    expect(await added()).toBe(n + 1);
    ann.write({ 'tmp/c.js': '1\n'.repeat(n + 2) });
  }
});

test('a stored size gives way to new attributes', async () => {
  const { box, ann, added } = await scene();
  ann.write({ 'c.js': '1\n' });
  settleFiles();
  expect(await added()).toBe(1);
  box.repo.write({ '.git/info/attributes': 'c.js binary\n' });
  expect(await added()).toBe(0);
});

test('a file that is tracked under an ignored folder counts', async () => {
  const { ann, added } = await scene();
  ann.write({ 'build/kept/c.js': '1\n' });
  expect(await added()).toBe(0);
  ann.git('add', '--force', 'build/kept/c.js');
  expect(await added()).toBe(1);
  ann.write({ 'build/kept/c.js': '1\n2\n' });
  expect(await added()).toBe(2);
});

test('where events are only hints, every listing asks git', async () => {
  const { ann, ls } = await scene({ isOrdered: false });
  expect(await ls.surveyed()).toEqual([ann.dir]);
});

test('a row on show follows an edit by hand, with no further reading of statuses', async () => {
  const { box, ann, ls } = await scene();
  const [agent] = readAgents(box.paths);
  ls.measurer.follow(await readAgentStatuses(box.context(), [agent]), { usage: false });
  const shows = (lines) => poll(() => ls.measurer.read(agent).size?.added === lines, { timeoutMs: 20_000 });
  expect(await shows(0)).toBe(true);
  ann.write({ 'src/deep/a.js': 'a\nb\n' });
  expect(await shows(1)).toBe(true);
});
