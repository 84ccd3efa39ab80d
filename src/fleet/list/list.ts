/** This folder is `muster ls`, both the single listing in this file and the measurements that `measurer.ts` keeps. */

import * as z from 'zod';
import { readAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { openProject, recallProject } from '../project.ts';
import type { AgentJson } from '../status/agent-json.ts';
import { backgroundProblems } from './background-problems.ts';
import type { Measure } from './describe.ts';

export const listInput = z.object({
  all: z.boolean().default(false),
  /** Usage and last messages are left unknown unless this is set, because finding them means reading transcripts. */
  usage: z.boolean().default(false),
});

export const OUTSIDE_HINT = 'go to your project, or list the agents of all repositories: muster ls -a';

export async function listAgents(
  ctx: Context,
  input: z.input<typeof listInput>,
  source?: Measure,
): Promise<AgentJson[]> {
  const { all, usage } = parseInput(listInput, input);
  // With measurements at hand, starting git to find the repository would be a large part of the time.
  const project = all
    ? undefined
    : ((source && recallProject(ctx)) ?? (await openProject(ctx, OUTSIDE_HINT)));
  const agents = project?.agents ?? readAgents(ctx.paths);
  for (const problem of await backgroundProblems(ctx, project?.gitDir, agents)) ctx.warn(problem);
  // The rest is loaded only if there are agents, because loading it would be most of an empty listing's time.
  return agents.length > 0
    ? (await import('./describe.ts')).describeAgents(ctx, agents, usage, project?.checkout, source)
    : [];
}
