/** Reads what an agent's program has recorded of its conversation and its usage, through the program's adapter. */

import * as z from 'zod';
import type { AdapterRecords } from '../../agents/adapter.ts';
import { readEvents } from '../../agents/events.ts';
import { findAdapter } from '../../agents/programs/index.ts';
import type { Usage } from '../../base/usage.ts';
import { usageSchema } from '../../socket/view-schema.ts';
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';
import { defineStep, nothing } from '../remote-steps.ts';

export function adapterRecordsOf(ctx: Context, agent: Agent): AdapterRecords {
  const dir = ctx.paths.agent(agent.id);
  return { dir, worktree: agent.worktree_path, history: readEvents(dir) };
}

export function conversationOf(ctx: Context, agent: Agent): string | undefined {
  return findAdapter(agent.program.adapter)?.conversation?.(adapterRecordsOf(ctx, agent));
}

export function usageOf(ctx: Context, agent: Agent): Usage | undefined {
  try {
    return findAdapter(agent.program.adapter)?.usage?.(adapterRecordsOf(ctx, agent));
  } catch {
    // The files are the program's own. If they can't be read, the usage is unknown.
    return undefined;
  }
}

export const usageStep = defineStep({
  name: 'usage',
  input: nothing,
  output: usageSchema.optional(),
  run: async (ctx, agent) => usageOf(ctx, agent),
});

/** The usage of a local or remote agent. It is unknown if the agent's host doesn't answer. */
export const readUsage = (ctx: Context, agent: Agent) => usageStep(ctx, agent).catch(() => undefined);

export const findConversation = defineStep({
  name: 'conversation',
  input: nothing,
  output: z.string().optional(),
  ifGone: () => undefined,
  run: async (ctx, agent) => conversationOf(ctx, agent),
});
