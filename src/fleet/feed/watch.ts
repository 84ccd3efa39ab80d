import type * as z from 'zod';
import type { Problem } from '../../base/error.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { listInput, OUTSIDE_HINT } from '../list/list.ts';
import { type Alert, createCommandNotifier } from '../notices/notifier.ts';
import { openProject } from '../project.ts';
import type { AgentJson } from '../status/agent-json.ts';
import { followFleet } from './follow.ts';

/** If there is a `problem`, `agents` is the last list that could be read. */
export type FleetUpdate = { agents: AgentJson[]; problem?: Problem | undefined };

type WatchListeners = { onUpdate(update: FleetUpdate): void; alert?: Alert };

/** Calls `onUpdate` after every reading of the agents, until the context's signal aborts. */
export async function watchFleet(
  ctx: Context,
  input: z.input<typeof listInput>,
  { onUpdate, alert }: WatchListeners,
): Promise<void> {
  const { all, usage } = parseInput(listInput, input);
  const project = all ? undefined : await openProject(ctx, OUTSIDE_HINT);
  const notifier = createCommandNotifier(ctx, alert);
  const wanted = { gitDir: project?.gitDir, rows: { usage, checkout: project?.checkout } };
  await followFleet(ctx, wanted, ({ statuses, readAt, rows, problem }) => {
    if (!problem) notifier.take({ statuses, readAt });
    onUpdate({ agents: rows, problem });
  });
}
