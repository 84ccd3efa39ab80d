import fs from 'node:fs';
import { endOwnedProcesses, unknownOrphansIn } from '../../agents/owned-processes.ts';
import { ignoring } from '../../base/error.ts';
import { listProcesses } from '../../base/processes.ts';
import { listed } from '../../base/text/words.ts';
import type { Agent } from '../../state/record.ts';
import { listPanes, type Pane } from '../../tmux/panes.ts';
import { closePanes, closeSessions } from '../../tmux/sessions.ts';
import { panesOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { isLocal } from '../remote-steps.ts';
import { endedFile, storeOutcome } from '../status/outcome.ts';
import { createLocalStatusReader } from '../status/read-status.ts';

function warnOfUnknownOrphans(ctx: Context, agents: readonly Agent[]): void {
  const worktrees = agents.map((agent) => agent.worktree_path);
  for (const { pid, commandLine } of unknownOrphansIn(listProcesses(), worktrees))
    ctx.warn(
      `"${commandLine()}" was left running in the worktree, because macOS doesn't show who started it. To end it: kill ${pid}`,
    );
}

/**
 * Ends every process that the agents started, and stores each agent's outcome. Returns their panes, which stay open.
 */
export async function endAgentProcesses(ctx: Context, agents: readonly Agent[]): Promise<Pane[]> {
  if (agents.length === 0) return [];
  const [panes, statuses] = await Promise.all([
    listPanes(ctx.env),
    // An agent whose status can't be read must still be ended. Its outcome then rests on what it leaves behind.
    createLocalStatusReader(ctx)(agents).catch(() => []),
  ]);
  const ours = agents.flatMap((agent) => panesOf(panes, agent));
  for (const agent of agents)
    ignoring(['ENOENT', 'ENOSPC', 'EEXIST'], () =>
      fs.writeFileSync(endedFile(ctx, agent), '', { flag: 'wx' }),
    );
  const livePids = ours.filter((pane) => !pane.dead).map((pane) => pane.pid);
  const survivors = await endOwnedProcesses(
    agents.map(({ id }) => ({ id })),
    livePids,
  );
  if (survivors.length > 0) ctx.warn(`These processes would not end: ${listed(survivors.map(String))}.`);
  warnOfUnknownOrphans(ctx, agents);
  for (const status of statuses) storeOutcome(ctx, status);
  return ours;
}

/**
 * Ends the local agents' processes and closes their sessions. A remote agent's are ended on its host, when it is saved
 * or stopped.
 */
export async function endSessions(ctx: Context, agents: readonly Agent[]): Promise<void> {
  const panes = await endAgentProcesses(ctx, agents.filter(isLocal));
  // If the user moved a pane into a session of their own, only that pane is closed.
  const names = new Set(agents.map((agent) => agent.session));
  await closeSessions(ctx.env, [
    ...new Set(panes.filter((pane) => names.has(pane.session)).map((pane) => pane.sessionId)),
  ]);
  await closePanes(
    ctx.env,
    panes.filter((pane) => !names.has(pane.session)).map((pane) => pane.id),
  );
}
