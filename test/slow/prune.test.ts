import { expect, onTestFinished, test, vi } from 'vitest';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { prune } from '../../src/fleet/kill/prune.ts';
import { stopAgents } from '../../src/fleet/session/stop.ts';
import { listHistory } from '../../src/fleet/undo/list-history.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { sandbox } from '../support/sandbox.ts';

const verdicts = ({ agents }) => Object.fromEntries(agents.map(({ name, removed }) => [name, removed]));

test('removes what has landed, however it was merged, and keeps the rest', async () => {
  const box = sandbox();
  const { repo } = box;
  const worker = async (name) => {
    const agent = await box.start(name);
    agent.commit({ [`${name}.txt`]: 'one\n' });
    agent.commit({ [`${name}.txt`]: 'two\n' });
    return agent;
  };
  const squash = (agent) => repo.git('merge', '--squash', agent.branch) && repo.git('commit', '-m', 'squash');

  repo.git('merge', (await worker('merged')).branch);
  squash(await worker('squashed'));
  squash(await worker('overwritten'));
  repo.commit({ 'overwritten.txt': 'three\n' });
  const rebased = await worker('rebased');
  repo.commit({ 'unrelated.txt': 'u\n' });
  repo.git('cherry-pick', `main..${rebased.branch}`);
  await worker('checkpointed');
  await checkpoint(box.context(), { name: 'checkpointed', squash: true });

  const further = await worker('further');
  squash(further);
  further.commit({ 'more.txt': 'm\n' });
  const untracked = await worker('untracked');
  squash(untracked);
  untracked.write({ 'notes.txt': 'n\n' });
  const detached = await worker('detached');
  detached.git('switch', '--detach', 'HEAD~2');
  await box.start('fresh');
  const pulled = await box.start('pulled');
  repo.commit({ 'newer.txt': 'n\n' });
  pulled.git('merge', 'main');
  await stopAgents(box.context(), { names: ['all'] });

  const gone = { merged: true, squashed: true, overwritten: true, rebased: true, checkpointed: true };
  const expected = {
    ...gone,
    further: false,
    untracked: false,
    detached: false,
    fresh: false,
    pulled: false,
  };
  expect(verdicts(await prune(box.context(), { dryRun: true }))).toEqual(expected);
  expect(Object.keys(box.state().agents)).toHaveLength(10);
  const { stdout } = await box.muster(['prune']);
  expect(stdout).toMatch(/Removed merged: merged into main\nRemoved squashed: main has its changes/);
  expect(stdout).toContain('Kept fresh: it has done no work yet');
  expect(Object.keys(box.state().agents)).toHaveLength(5);
  expect((await undo(box.context(), {})).restored.map(({ name }) => name)).toEqual(Object.keys(gone));
});

test('keeps an agent that is at work, though all that it has done has landed', async () => {
  const box = sandbox();
  box.program('busy', 'while :; do echo working; sleep 0.2; done');
  (await box.start('sarah', { agents: 'busy' })).write({ 'x.txt': 'x\n' });
  await checkpoint(box.context(), { name: 'sarah' });
  expect((await prune(box.context(), {})).agents).toMatchObject([
    { removed: false, reason: 'it is running' },
  ]);
});

test('expires snapshots after keepDays, and no ref that muster did not name', async () => {
  const box = sandbox({ config: 'keepDays: 7\n' });
  (await box.start('sarah')).write({ 'x.txt': 'x\n' });
  const [{ snapshot }] = await killAgents(box.context(), { names: ['sarah'] });
  box.repo.git('update-ref', 'refs/muster/mine', 'HEAD');
  const now = Date.now();
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());

  vi.setSystemTime(now + 6 * 86_400_000);
  expect((await prune(box.context(), {})).expired).toEqual([]);
  vi.setSystemTime(now + 8 * 86_400_000);
  expect((await prune(box.context(), {})).expired).toEqual([snapshot]);
  expect(box.repo.git('for-each-ref', '--format=%(refname)', 'refs/muster')).toBe('refs/muster/mine');
  expect(await listHistory(box.context())).toEqual([]);
});
