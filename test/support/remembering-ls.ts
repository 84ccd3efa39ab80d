import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { listAgents } from '../../src/fleet/list/list.ts';
import { createMeasurer } from '../../src/fleet/list/measurer.ts';
import { systemLimits } from '../../src/worktree/watch/file-events.ts';

/** Lists agents as the service does, but in this process, and perhaps with other `limits` than the system's. */
export function rememberingLs(box, limits = {}) {
  const trace = path.join(box.root, 'git-trace');
  const ctx = box.context({ env: { ...box.env, GIT_TRACE2_EVENT: trace } });
  const measurer = createMeasurer(ctx, () => {}, { ...systemLimits(), ...limits });
  onTestFinished(measurer.close);
  const list = () => listAgents(ctx, {}, measurer.current);
  return {
    measurer,
    list,
    /** Lists the agents, and returns the worktrees in which that ran `git status`. */
    async surveyed() {
      fs.writeFileSync(trace, '');
      await list();
      const lines = fs.readFileSync(trace, 'utf8').split('\n').filter(Boolean);
      const events = lines.map((line) => JSON.parse(line));
      const statuses = new Set(events.filter(({ name }) => name === 'status').map(({ sid }) => sid));
      return [...new Set(events.flatMap(({ sid, worktree }) => (statuses.has(sid) && worktree) || []))];
    },
  };
}
