import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { listAgents } from '../../src/fleet/list/list.ts';
import { createMeasurer } from '../../src/fleet/list/measurer.ts';
import { readAgents } from '../../src/state/store.ts';
import { systemLimits } from '../../src/worktree/watch/file-events.ts';

/** Lists agents as the service does, but in this process, and perhaps with other `limits` than the system's. */
export function rememberingLs(box, limits = {}) {
  const trace = path.join(box.root, 'git-trace');
  const ctx = box.context({ env: { ...box.env, GIT_TRACE2_EVENT: trace } });
  const measurer = createMeasurer(ctx, () => {}, { ...systemLimits(), ...limits });
  onTestFinished(measurer.close);
  const list = () => listAgents(ctx, {}, measurer.current);

  /** Measures the agents, and returns the worktree of each `git status` that ran meanwhile. */
  async function statuses() {
    fs.writeFileSync(trace, '');
    await measurer.current.agents(ctx, readAgents(box.paths), false);
    const lines = fs.readFileSync(trace, 'utf8').split('\n').filter(Boolean);
    const events = lines.map((line) => JSON.parse(line));
    const runs = new Set(events.filter(({ name }) => name === 'status').map(({ sid }) => sid));
    return events.flatMap(({ sid, worktree }) => (runs.has(sid) && worktree) || []);
  }
  return {
    measurer,
    list,
    statuses,
    surveyed: async () => [...new Set(await statuses())],
    /** Waits until listings come from memory. Before then, a right answer would say nothing of the watches. */
    untilWatched: () => expect.poll(statuses, { interval: 400 }).toEqual([]),
  };
}
