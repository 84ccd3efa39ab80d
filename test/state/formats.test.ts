/** The fixtures are files as users have them. Never edit one to make a test pass: add a version. */
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { withLock } from '../../src/base/lock.ts';
import { findKey, keyFile, storeKey } from '../../src/coder/base/keys.ts';
import { diagnose } from '../../src/fleet/doctor/doctor.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { prune } from '../../src/fleet/kill/prune.ts';
import { listRefillRequests, readRefillRequest } from '../../src/fleet/pool/refill-requests.ts';
import { readPoolSettings, readSpares } from '../../src/fleet/pool/spare-records.ts';
import { findService } from '../../src/fleet/service/presence.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { lastFetched } from '../../src/hosts/steps/snapshots.ts';
import { gitLayoutOf, readBorrowed } from '../../src/sandbox/git/layout.ts';
import { readAudit } from '../../src/state/audit.ts';
import { historyOf } from '../../src/state/history.ts';
import { serviceLock } from '../../src/state/locks.ts';
import { versionFor } from '../../src/state/record.ts';
import { readRecordCopies, readState, updateState } from '../../src/state/store.ts';
import { readManifest } from '../../src/worktree/kept/manifest.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';

const read = (file) => fs.readFileSync(file, 'utf8');
const fixture = (name) => read(path.join(import.meta.dirname, '../fixtures/v1', name));

test('state.json of version 1 opens whole, and is rewritten whole', async () => {
  const { paths } = sandbox();
  const text = fixture('state.json');
  writeFiles(paths.data, { 'state.json': text });
  expect(readState(paths)).toEqual(JSON.parse(text));
  await updateState(paths, (state) => state.batches++);
  expect(JSON.parse(read(paths.state))).toEqual({ ...JSON.parse(text), batches: 3 });
});

test('agent.json of version 1 opens whole', () => {
  const { paths } = sandbox();
  const { agent } = JSON.parse(fixture('agent.json'));
  writeFiles(paths.agent(agent.id), { 'agent.json': fixture('agent.json') });
  expect(readRecordCopies(paths)).toEqual([agent]);
});

test.each(['history-checkpoint.json', 'history-kill-kept.json', 'history-sync.json', 'history-undo.json'])(
  '%s of version 1 opens whole',
  (name) => {
    const { paths } = sandbox();
    const entry = JSON.parse(fixture(name));
    writeFiles(paths.repository('/shop/.git'), { [`history/${entry.id}.json`]: fixture(name) });
    expect(historyOf(paths, '/shop/.git').read(entry.id)).toEqual(entry);
  },
);

test("a kept folder's manifest of version 1 opens whole, and one that leads out of the worktree is refused", () => {
  const { root } = sandbox();
  const manifest = JSON.parse(fixture('kept-manifest.json'));
  writeFiles(root, { 'manifest.json': fixture('kept-manifest.json') });
  expect(readManifest(root)).toEqual(manifest);
  writeFiles(root, { 'manifest.json': JSON.stringify({ ...manifest, paths: ['data/../../x'] }) });
  expect(() => readManifest(root)).toThrow('is damaged');
  writeFiles(root, { 'manifest.json': JSON.stringify({ ...manifest, version: 2 }) });
  expect(() => readManifest(root)).toThrow('newer');
});

test('approvals.jsonl of version 1 opens whole', () => {
  const { paths } = sandbox();
  const text = fixture('approvals.jsonl');
  writeFiles(paths.data, { 'approvals.jsonl': text });
  expect(readAudit(paths)).toEqual(
    text
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  );
});

test("the pool's files of version 1 open whole", () => {
  const ctx = sandbox().context();
  const [spare, settings] = ['pool-spare.json', 'pool-settings.json'].map((name) =>
    JSON.parse(fixture(name)),
  );
  writeFiles(ctx.paths.repository(spare.git_dir), {
    [`pool/${spare.id}.json`]: fixture('pool-spare.json'),
    'pool/settings.json': fixture('pool-settings.json'),
  });
  expect(readSpares(ctx, spare.git_dir)).toEqual([spare]);
  expect(readPoolSettings(ctx, spare.git_dir)).toEqual(settings);
});

test('a request for a refill of version 1 opens whole', () => {
  const { paths } = sandbox();
  writeFiles(paths.refills, { 'one.json': fixture('refill.json') });
  expect(listRefillRequests(paths).map(readRefillRequest)).toEqual([JSON.parse(fixture('refill.json'))]);
});

test("the service's card of version 1 opens whole", async () => {
  const { paths } = sandbox();
  const card = { ...JSON.parse(fixture('service-card.json')), pid: process.pid };
  writeFiles(paths.service, { 'card.json': JSON.stringify(card) });
  await withLock(serviceLock(paths), () => expect(findService(paths).card).toEqual(card));
});

test('keys.json of version 1 opens whole, and is rewritten whole', async () => {
  const { paths } = sandbox();
  const { version, keys } = JSON.parse(fixture('keys.json'));
  writeFiles(paths.data, { 'keys.json': fixture('keys.json') });
  const found = Object.keys(keys).map((name) => findKey({ env: {}, paths, config: {} }, name));
  expect(found).toEqual(Object.values(keys));
  await storeKey(paths, 'openai', 'another');
  expect(JSON.parse(read(keyFile(paths)))).toEqual({ version, keys: { ...keys, openai: 'another' } });
});

/** Gives the file's new text. */
function makeNewer(file) {
  fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(read(file)), version: 99 }));
  return read(file);
}

test.each(['state.json', 'agent.json'])('a newer %s is refused, and not repaired', async (name) => {
  const box = sandbox();
  const sarah = await box.start('sarah');
  const { id } = box.state().agents[sarah.session];
  const file = path.join(name === 'state.json' ? box.paths.data : box.paths.agent(id), name);
  const text = makeNewer(file);

  const message = expect.stringContaining(`${file} has version 99`);
  await expect(killAgents(box.context(), { names: ['sarah'] })).rejects.toMatchObject({ message });
  expect((await diagnose(box.context(), { fix: true })).at(-1)).toMatchObject({ level: 'problem', message });
  expect([read(file), sarah.has('README.md')]).toEqual([text, true]);
});

test('a newer history entry is left as it is, and no older one is undone in its place', async () => {
  const box = sandbox({ config: 'keepDays: 0\n' });
  for (const name of ['ann', 'bob']) {
    await box.start(name);
    await killAgents(box.context(), { names: [name] });
  }
  const file = path.join(box.paths.repository(path.join(box.repo.dir, '.git')), 'history/4.json');
  const text = makeNewer(file);

  await expect(undo(box.context(), {})).rejects.toThrow(`${file} has version 99`);
  await prune(box.context(), {});
  expect([read(file), box.state().agents]).toEqual([text, {}]);
});

test.each(['agent-sandboxed.json', '../v2/agent-adopted.json', 'agent-pull.json'])(
  '%s opens whole, and has version 2 only if an earlier release must refuse it',
  (name) => {
    const { paths } = sandbox();
    const { agent, version } = JSON.parse(fixture(name));
    writeFiles(paths.agent(agent.id), { 'agent.json': fixture(name) });
    expect(readRecordCopies(paths)).toEqual([agent]);
    expect(versionFor([agent])).toBe(version);
  },
);

test("a sandbox's borrowed.json of version 1 opens whole", () => {
  const layout = gitLayoutOf(sandbox().paths, 'owner');
  writeFiles(layout.root, { 'borrowed.json': fixture('sandbox-borrowed.json') });
  expect(readBorrowed(layout)).toEqual(JSON.parse(fixture('sandbox-borrowed.json')));
});

test("a remote agent's record and fetched.json of version 1 open whole, and a newer one is refused", () => {
  const ctx = sandbox().context();
  for (const name of ['agent-ssh.json', 'agent-pod.json']) {
    const { agent } = JSON.parse(fixture(name));
    writeFiles(ctx.paths.agent(agent.id), {
      'agent.json': fixture(name),
      'git/fetched.json': fixture('fetched.json'),
    });
    expect(readRecordCopies(ctx.paths)).toContainEqual(agent);
    expect(lastFetched(ctx, agent)).toEqual(JSON.parse(fixture('fetched.json')));
    makeNewer(path.join(ctx.paths.agent(agent.id), 'git/fetched.json'));
    expect(() => lastFetched(ctx, agent)).toThrow('has version 99');
  }
});
