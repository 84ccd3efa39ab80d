import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { diagnose } from '../../src/fleet/doctor/doctor.ts';
import { killAgents, resetAll } from '../../src/fleet/kill/kill.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { warm } from '../../src/fleet/pool/warm.ts';
import { startAgents } from '../../src/fleet/start/start.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { sandbox } from '../support/sandbox.ts';
import { NO_TRACES, traces } from '../support/stubs.ts';

const FILES = { '.gitignore': '.env\nbuilt\n', 'package-lock.json': 'v1\n', 'app.js': 'one\n' };
const CONFIG = 'copy: .env\nsetup: cat package-lock.json .env >> built\n';

function setUp(config = CONFIG) {
  const box = sandbox({ files: FILES, config });
  box.repo.write({ '.env': 'key\n' });
  // With no refill, so that each test knows which spares there are.
  const start = async (name, input) => {
    const agent = await box.start(name, input, { self: ['true'] });
    await expect
      .poll(async () => (await listAgents(box.context(), {})).every(({ status }) => status !== 'starting'))
      .toBe(true);
    return agent;
  };
  return { box, repo: box.repo, start, fill: (size) => warm(box.context(), { size }) };
}

test('a spare moves to the wanted base, and setup runs again only if what it reads has changed', async () => {
  const { box, repo, start, fill } = setUp();
  await fill(3);
  const tip = repo.commit({ 'app.js': 'two\n' });
  const ann = await start('ann');
  expect([path.basename(ann.dir), ann.git('status', '-sb'), ann.git('rev-parse', 'HEAD')]).toEqual([
    ann.branch,
    `## ${ann.branch}`,
    tip,
  ]);
  expect([ann.read('app.js'), ann.read('built')]).toEqual(['two\n', 'v1\nkey\n']);

  repo.commit({ 'package-lock.json': 'v2\n' });
  expect((await start('bob')).read('built')).toBe('v1\nkey\nv2\nkey\n');
  repo.write({ '.env': 'new key\n' });
  expect((await start('cy', { base: tip })).read('built')).toBe('v1\nkey\nv1\nnew key\n');
  expect((await start('dan')).read('built')).toBe('v2\nnew key\n');

  ann.write({ 'work.txt': 'w\n' });
  await killAgents(box.context(), { names: ['ann'] });
  expect(await fill()).toMatchObject({ ready: 0 });
  await undo(box.context(), {});
  expect(ann.read('work.txt')).toBe('w\n');
});

test.each(['pwd > built', 'ln -s "$PWD/app.js" built'])(
  'a spare stays where it is if setup stored its path: %s',
  async (setup) => {
    const { start, fill } = setUp(`setup: ${setup}\n`);
    await fill(1);
    const ann = await start('ann');
    const built = path.join(ann.dir, 'built');
    expect(
      fs.lstatSync(built).isSymbolicLink() ? path.dirname(fs.readlinkSync(built)) : ann.read('built').trim(),
    ).toBe(ann.dir);
    expect(path.basename(ann.dir)).toMatch(/^spare-/);
    await fill(0);
    expect(ann.read('app.js')).toBe('one\n');
  },
);

test("setup that needs the agent's name waits for the agent", async () => {
  const { box, start, fill } = setUp('setup: echo "$MUSTER_AGENT" >> built\n');
  expect(await fill(1)).toMatchObject({ ready: 1, setUp: 0 });
  expect([(await start('ann')).read('built'), box.warnings]).toEqual([
    'ann\n',
    [expect.stringContaining("agent's name")],
  ]);
});

test('commands at once never share a spare, the pool refills by itself, and reset leaves nothing', async () => {
  const { box, fill } = setUp(`${CONFIG}pool: 2\n`);
  await fill(2);
  const started = await Promise.all([1, 2, 3].map(() => box.json(['prompt', '--agents=idle', 'a task'])));
  expect(new Set(started.map(([{ worktree }]) => box.at(worktree).git('rev-parse', '--git-dir'))).size).toBe(
    3,
  );
  await expect.poll(fill).toMatchObject({ size: 2, ready: 2 });
  expect(await diagnose(box.context(), {})).toContainEqual(
    expect.objectContaining({ level: 'ok', subject: 'pool' }),
  );
  await expect.poll(() => fs.readdirSync(path.dirname(box.paths.lock('any')))).toEqual(['service.lock']);
  await resetAll(box.context(), {});
  expect(traces(box)).toEqual(NO_TRACES);
});

test('a refused prompt gives its spare back, and a failed setup leaves none', async () => {
  const { box, repo, start, fill } = setUp();
  await start('ann');
  await fill(1);
  await expect(start('ann')).rejects.toThrow('already named');
  expect((await start('bob')).read('built')).toBe('v1\nkey\n');
  await killAgents(box.context(), { names: ['all'] });

  repo.write({ 'muster.yaml': 'setup: exit 3\n' });
  await expect(fill(2)).rejects.toThrow('failed in a spare');
  expect([await fill(), traces(box)]).toMatchObject([
    { ready: 0, error: expect.stringContaining('exit 3') },
    NO_TRACES,
  ]);
});

test('setup runs again when the move to the base takes back its edit to a tracked file', async () => {
  const { repo, start, fill } = setUp('setup: echo patched >> app.js\n');
  await fill(1);
  repo.commit({ 'other.txt': 'x\n' });
  expect((await start('ann')).read('app.js')).toBe('one\npatched\n');
});

test('a submodule that setup checked out still works, and follows the base', async () => {
  const { box, repo, start, fill } = setUp(
    'setup: git -c protocol.file.allow=always submodule update --init\n',
  );
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', repo.dir, 'lib');
  repo.git('commit', '-m', 'Add lib');
  await fill(1);
  const lib = box.at(path.join(repo.dir, 'lib'));
  lib.git('-c', 'protocol.file.allow=always', 'pull', '--ff-only');
  repo.git('commit', '-m', 'Move lib', 'lib');
  const ann = await start('ann');
  expect([ann.git('status', '--short'), ann.git('-C', 'lib', 'rev-parse', 'HEAD')]).toEqual([
    '',
    lib.git('rev-parse', 'HEAD'),
  ]);
});

test('a spare that git no longer knows is not counted, and is replaced', async () => {
  const { repo, fill } = setUp();
  await fill(1);
  fs.rmSync(path.join(repo.dir, '.git/worktrees'), { recursive: true });
  expect([await fill(), await fill(1)]).toMatchObject([{ ready: 0 }, { ready: 1 }]);
  expect(repo.git('worktree', 'list')).toContain('spare-');
});

test.each(['fails', 'is interrupted'])('a takeover that %s leaves nothing behind', async (how) => {
  const { box, repo, fill } = setUp();
  await fill(1);
  const admin = path.join(repo.dir, '.git/worktrees');
  const [id] = fs.readdirSync(admin);
  if (how === 'fails') fs.writeFileSync(path.join(admin, id, 'HEAD.lock'), '');
  const stop = new AbortController();
  const progress = (text) => how !== 'fails' && text.startsWith('Starting') && stop.abort();
  const ctx = { ...box.context(), self: ['true'], signal: stop.signal, progress };
  const started = await startAgents(ctx, { prompt: 'a task', agents: 'idle' });
  expect([started.agents.length, started.failures.length]).toEqual([0, 1]);
  await fill(0);
  expect(traces(box)).toEqual(NO_TRACES);
});
