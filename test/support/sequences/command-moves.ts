/** muster's commands as moves. Each gives the name of what came of it, or nothing if it had nothing to do. */
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { checkpoint } from '../../../src/fleet/checkpoint/checkpoint.ts';
import { checkpointAll } from '../../../src/fleet/checkpoint/merge-queue.ts';
import { killAgents } from '../../../src/fleet/kill/kill.ts';
import { prune } from '../../../src/fleet/kill/prune.ts';
import { resumeAgents } from '../../../src/fleet/session/resume.ts';
import { stopAgents } from '../../../src/fleet/session/stop.ts';
import { syncAgents } from '../../../src/fleet/sync/sync.ts';
import { listHistory } from '../../../src/fleet/undo/list-history.ts';
import { undo } from '../../../src/fleet/undo/undo.ts';
import { written } from '../stubs.ts';
import { living, onDisk, readEach, tipOf } from './model.ts';

export const choose = (items, pick) => items[pick % items.length];

const statusOf = (agent) => agent.git('status', '--porcelain=v2', '--branch', '-uall');

const inCommit = (repo, commit) => (file) =>
  repo.git('ls-tree', commit, file) ? `${repo.git('show', `${commit}:${file}`)}\n` : null;

async function lastEntry(box, action) {
  const [entry] = await listHistory(box.context());
  expect(entry.action).toBe(action);
  return entry;
}

/** Waits until the program is seen to work, so that nothing that follows depends on timing. */
async function noteLaunch(box, agent) {
  const marker = path.join(box.root, `${agent.name}.working`);
  await written(marker);
  fs.rmSync(marker);
  Object.assign(agent, { isRunning: true, hasSession: true, hasFinished: false });
}

/** Does what removes agents, and checks that the work of each is in a ref. */
async function removing(box, model, action, remove) {
  const statuses = new Map(living(model).map((agent) => [agent, statusOf(agent)]));
  const refs = () => box.repo.git('for-each-ref', '--format=%(refname)', 'refs/muster').split('\n');
  const known = refs();
  const names = await remove();
  const removed = living(model).filter(({ name }) => names.includes(name));
  if (removed.length === 0) return removed;
  for (const agent of removed)
    Object.assign(agent, { snapshot: statuses.get(agent), isRunning: false, hasSession: false });
  // git itself would collect the autostash of an agent that is still here.
  if (!living(model).some((agent) => agent.operation)) {
    box.repo.git('reflog', 'expire', '--expire=now', '--all');
    box.repo.git('prune');
  }
  for (const agent of removed.filter(({ operation }) => !operation)) {
    const ref = refs().find((each) => each.startsWith(`refs/muster/${agent.name}/`) && !known.includes(each));
    expect(readEach(agent.work, inCommit(box.repo, ref))).toEqual(agent.work);
  }
  model.undoable.push({ id: (await lastEntry(box, action)).id, removed });
  return removed;
}

/** Checks that main has all the work of `agents` and gained nothing else. Says whether it moved. */
async function noteLanding(box, model, agents) {
  for (const agent of agents) expect(readEach(agent.work, onDisk(box.repo))).toEqual(agent.work);
  const before = model.tip;
  const after = tipOf(box);
  if (after === before) return false;
  expect(box.repo.git('merge-base', before, after)).toBe(before);
  // Every commit counts, since a file that one adds and the next deletes is still in main's history.
  const changed = box.repo.git('log', '--format=', '--name-only', '--no-renames', `${before}..${after}`);
  const isForeign = (file) => file !== '' && !agents.some((agent) => file in agent.work);
  expect(changed.split('\n').filter(isForeign)).toEqual([]);
  model.tip = after;
  model.undoable.push({ id: (await lastEntry(box, 'checkpoint')).id, removed: [], before, after });
  return true;
}

/** The undo of a sync may be refused if the agent has changed since. If it has not, all must be as it was. */
async function undoSync(box, model, entry) {
  const { agent, before, after } = entry.synced;
  const now = !agent.snapshot && statusOf(agent);
  const { problems } = await undo(box.context(), { id: entry.id });
  if (problems.length > 0) {
    expect(!agent.snapshot && statusOf(agent)).toBe(now);
    if (now === after) expect(problems[0].message).toMatch(/is still|has landed|in the middle of/);
    return 'refused undo';
  }
  if (now === after) expect(statusOf(agent)).toBe(before);
  model.undoable = model.undoable.filter((each) => each !== entry);
  return 'unsync';
}

export const COMMAND_MOVES = {
  async prompt(box, model) {
    if (living(model).length >= 3) return;
    const started = await box.start(`a${model.agents.length}`, { agents: 'busy' });
    const agent = { ...started, work: {}, ignored: {} };
    model.agents.push(agent);
    await noteLaunch(box, agent);
    return 'prompt';
  },

  async checkpoint(box, model, { agent, flag }) {
    const landing = checkpoint(box.context(), { name: agent.name, squash: flag });
    if (agent.operation) {
      await expect(landing).rejects.toThrow(`in the middle of a ${agent.operation}`);
      return 'refused in operation';
    }
    if (agent.clashes) {
      await expect(landing).rejects.toMatchObject({ kind: 'conflict' });
      return 'conflict';
    }
    const { outcome, before } = await landing;
    expect(await noteLanding(box, model, [agent])).toBe(outcome === 'landed');
    if (outcome !== 'landed') return;
    if (flag) expect(box.repo.git('rev-parse', 'main^')).toBe(before);
    return flag ? 'squash' : 'checkpoint';
  },

  /** Only finished work lands without being named. */
  async 'checkpoint all'(box, model) {
    await checkpointAll(box.context(), {});
    const landable = living(model).filter((agent) => agent.hasFinished && !agent.clashes && !agent.operation);
    return (await noteLanding(box, model, landable)) && 'checkpoint all';
  },

  async sync(box, model, { agent }) {
    const before = statusOf(agent);
    const [{ outcome, problem }] = await syncAgents(box.context(), { names: [agent.name] });
    if (problem) {
      const cause = agent.operation ? 'in the middle of' : agent.isRunning ? 'is still' : 'conflicts with';
      expect([problem.message, statusOf(agent)]).toEqual([expect.stringContaining(cause), before]);
      expect(Boolean(agent.operation || agent.isRunning || agent.clashes)).toBe(true);
      return 'refused sync';
    }
    expect([agent.git('merge-base', 'HEAD', 'main'), model.retracted.filter(agent.has)]).toEqual([
      model.tip,
      [],
    ]);
    if (outcome === 'current') return;
    expect(agent.isRunning).toBe(false);
    model.undoable.push({
      id: (await lastEntry(box, 'sync')).id,
      synced: { agent, before, after: statusOf(agent) },
    });
    return 'sync';
  },

  async kill(box, model, { agent }) {
    await removing(box, model, 'kill', async () => {
      expect(await killAgents(box.context(), { names: [agent.name] })).toMatchObject([{ killed: true }]);
      return [agent.name];
    });
    return 'kill';
  },

  async prune(box, model) {
    const busy = living(model).filter((agent) => agent.isRunning || agent.operation);
    const removed = await removing(box, model, 'prune', async () =>
      (await prune(box.context(), {})).agents.filter((each) => each.removed).map(({ name }) => name),
    );
    for (const agent of removed) {
      expect(busy).not.toContain(agent);
      expect(readEach(agent.work, onDisk(box.repo))).toEqual(agent.work);
    }
    return removed.length > 0 && 'prune';
  },

  async undo(box, model, { pick, flag }) {
    const entry = flag ? choose(model.undoable, pick) : model.undoable.at(-1);
    if (entry?.synced) return undoSync(box, model, entry);
    const undoing = undo(box.context(), { id: flag ? entry?.id : undefined });
    if (!entry || (entry.after && ![entry.before, entry.after].includes(model.tip))) {
      await expect(undoing).rejects.toThrow(entry ? /has moved|no longer/ : 'nothing to undo');
      return entry && 'refused undo';
    }
    expect(await undoing).toMatchObject({ id: entry.id, problems: [] });
    model.undoable = model.undoable.filter((each) => each !== entry);
    for (const agent of entry.removed) {
      expect(statusOf(agent)).toBe(agent.snapshot);
      agent.snapshot = undefined;
    }
    if (entry.removed.some(({ operation }) => operation)) return 'restore operation';
    if (!entry.after) return 'restore';
    model.tip = entry.before;
    return 'take back';
  },

  async stop(box, _, { agent }) {
    await stopAgents(box.context(), { names: [agent.name] });
    Object.assign(agent, { isRunning: false, hasSession: false });
    return 'stop';
  },

  async resume(box, _, { agent }) {
    const results = await resumeAgents(box.context(), { names: [agent.name], again: true });
    expect(results).toMatchObject([{ resumed: !agent.isRunning }]);
    if (agent.isRunning) return;
    await noteLaunch(box, agent);
    return 'resume';
  },
};
