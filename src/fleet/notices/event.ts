/**
 * This folder tells the user when an agent needs them, ends a turn or dies. This file says which event, if any, an
 * agent's status amounts to.
 */
import fs from 'node:fs';
import { readStoredEnding } from '../../agents/stored-ending.ts';
import { usageLimitOf } from '../../agents/usage-limit.ts';
import type { Context } from '../context.ts';
import { endedFile } from '../status/outcome.ts';
import type { AgentStatus } from '../status/read-status.ts';

/** `limited` is for a program that waits out a usage limit by itself. One that gives up has `failed`. */
export type AgentEvent = 'waiting' | 'limited' | 'finished' | 'failed' | 'interrupted' | 'died';

export function eventOf(seen: AgentStatus): AgentEvent | undefined {
  const { status, outcome, request, exitCode } = seen;
  if (request) return 'waiting';
  if (status === 'running') return usageLimitOf(seen)?.resets ? 'limited' : undefined;
  if (status === 'ready' || (status === 'exited' && exitCode === 0))
    return outcome === 'finished' || outcome === 'failed' || outcome === 'interrupted' ? outcome : undefined;
  return status === 'exited' || status === 'stopped' ? 'died' : undefined;
}

/** Names one occurrence of an event. The name is the same in every process, and differs for the next occurrence. */
export function occasionOf(seen: AgentStatus): string {
  const { agent, status, request, activity, startedAt = 0 } = seen;
  const since = request?.since ?? seen.since;
  // One turn may run into several usage limits.
  const turn =
    status === 'running'
      ? usageLimitOf(seen)?.resets
      : status === 'ready' && (activity?.turns ?? activity?.mark);
  // Each reader shifts a host's times by whole seconds to correct its clock, so only what that leaves alone is used.
  const [launch, began] = agent.host
    ? [Math.round(startedAt) % 1000, since && Math.round(since - startedAt)]
    : [seen.startedAt, since];
  return `${[status, launch, request?.id, turn].join()} ${began}`;
}

/** Says whether the event follows from the user's own command: a `kill`, `stop`, `undo`, or `resume` with no prompt. */
export function isUsersDoing(ctx: Context, { agent, status, activity }: AgentStatus): boolean {
  const dir = ctx.paths.agent(agent.id);
  if (agent.phase === 'restoring' || agent.phase === 'removing' || !fs.existsSync(dir)) return true;
  if (status === 'exited' || status === 'stopped') return fs.existsSync(endedFile(ctx, agent));
  if (status !== 'ready') return false;
  // A program that has had no turn since its launch only carries the outcome of an earlier one.
  return agent.program.patterns
    ? readStoredEnding(dir) !== undefined
    : activity?.turns === 0 && !activity.failed;
}

/** Says whether an idle program was simply closed, so that its exit has nothing to add to the end of its turn. */
export const isPlainExit = (seen: AgentStatus, before: AgentStatus | undefined) =>
  seen.status === 'exited' && seen.exitCode === 0 && before?.status === 'ready';
