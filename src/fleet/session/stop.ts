import * as z from 'zod';
import { type Problem, toProblem } from '../../base/error.ts';
import { writeAtomic } from '../../base/files.ts';
import type { Agent } from '../../state/record.ts';
import { listPanes } from '../../tmux/panes.ts';
import { meansAll, selectAgents } from '../agent/find.ts';
import { paneOf } from '../agent/locations.ts';
import { dequeue } from '../agent/queued.ts';
import { withdrawTasks } from '../agent/task-queue.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { logAction } from '../journal/journal.ts';
import { openProject } from '../project.ts';
import { withAgents } from '../recovery/lock-agents.ts';
import { isLocal, isRemote } from '../remote-steps.ts';
import { forgetLaunchersSecrets } from '../service/launcher.ts';
import { endSessions } from './end-processes.ts';
import { keptOutputFile, readPaneOutput } from './logs.ts';

export const stopInput = z.object({ names: z.array(z.string()).min(1) });

/** Stops agents on this machine. What their windows show is saved first, so that `logs` still works. */
export async function stopHere(ctx: Context, agents: readonly Agent[]): Promise<void> {
  const panes = await listPanes(ctx.env);
  for (const agent of agents) {
    for (const role of ['agent', 'dev']) {
      const pane = paneOf(panes, agent, role);
      if (pane)
        writeAtomic(
          keptOutputFile(ctx, agent, role),
          (await readPaneOutput(ctx, agent, role, pane)).join('\n'),
        );
    }
  }
  await dequeue(ctx, agents);
  await endSessions(ctx, agents);
  for (const agent of agents) forgetLaunchersSecrets(ctx, agent);
}

declare module '../context.ts' {
  interface Hosts {
    stop(ctx: Context, agent: Agent): Promise<void>;
  }
}

/** An agent that has a `problem` was not stopped. */
export type Stopped = { name: string; problem?: Problem | undefined };

/** Ends agents' processes and sessions. Their worktrees, branches, ports and last output stay. */
export async function stopAgents(ctx: Context, input: z.input<typeof stopInput>): Promise<Stopped[]> {
  const { names } = parseInput(stopInput, input);
  if (meansAll(names)) await withdrawTasks(ctx, (await openProject(ctx)).gitDir, 'stop all');
  return withAgents(ctx, await selectAgents(ctx, names), async (agents) => {
    await stopHere(ctx, agents.filter(isLocal));
    const problems = new Map<Agent, Problem>();
    const stopRemote = async (agent: Agent) =>
      (await ctx.hosts()).stop(ctx, agent).catch((error) => problems.set(agent, toProblem(error)));
    await Promise.all(agents.filter(isRemote).map(stopRemote));
    logAction(
      ctx,
      'stop',
      agents.filter((agent) => !problems.has(agent)),
    );
    return agents.map((agent) => ({ name: agent.name, problem: problems.get(agent) }));
  });
}
