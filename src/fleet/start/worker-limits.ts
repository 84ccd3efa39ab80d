/**
 * A worker is an agent that a conversation of the built-in agent, its lead, has started. These limits on workers hold
 * however agents are started: how many there are, their autonomy, and that they start no agents themselves.
 */
import { OWNER_VARIABLE } from '../../agents/owned-processes.ts';
import type { Program } from '../../agents/program.ts';
import { BUILTIN, optionOf } from '../../agents/programs/builtin.ts';
import { listAncestors } from '../../base/ancestors.ts';
import { MusterError } from '../../base/error.ts';
import { count, listed } from '../../base/text/words.ts';
import { AUTONOMIES, type Autonomy } from '../../config/coder.ts';
import type { Config } from '../../config/load.ts';
import type { Agent } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import type { Project } from '../project.ts';

export type Lead = { conversation: string; autonomy: Autonomy };

const DEFAULT_MAX_WORKERS = 4;

export const maxWorkers = ({ team }: Config) => team?.maxWorkers ?? DEFAULT_MAX_WORKERS;

export const workersOf = (agents: readonly Agent[], conversation: string) =>
  agents.filter(({ lead }) => lead === conversation);

/** Throws if `joining` more workers would pass the limit. Finished workers count, as a message starts them again. */
export function checkRoom(config: Config, workers: readonly Agent[], joining: number): void {
  const most = maxWorkers(config);
  if (workers.length + joining <= most) return;
  const present = workers.length > 0 ? ` beside ${listed(workers.map(({ name }) => name))}` : '';
  throw new MusterError(
    'usage',
    `Starting ${count(joining, 'worker')}${present} is over the limit of ${most}. Nothing was started.`,
    { hint: 'start fewer, or dismiss those that are done; the user can raise team.maxWorkers' },
  );
}

/** A built-in worker gets its lead's autonomy, or less if its own settings in config say so. */
export function heldTo(lead: Lead, program: Program, { profiles }: Config): Program {
  const { stored } = program;
  if (stored.adapter !== BUILTIN) return program;
  const own =
    optionOf(stored.command, '--autonomy') ??
    profiles?.[optionOf(stored.command, '--profile') ?? 'default']?.autonomy;
  const least = AUTONOMIES.find((level) => level === own || level === lead.autonomy);
  return { ...program, stored: { ...stored, command: [...stored.command, `--autonomy=${least}`] } };
}

/** Throws if the caller is a worker, which is known by its processes' mark or by its worktree. */
export function refuseWorker(ctx: Context, project: Project): void {
  const workers = readAgents(ctx.paths).filter(({ lead }) => lead !== undefined);
  if (workers.length === 0) return;
  // The processes above this one count too: a program may start its MCP servers with a bare environment.
  const marks = [ctx.env[OWNER_VARIABLE], ...listAncestors().map(({ variable }) => variable(OWNER_VARIABLE))];
  const caller = workers.find(({ id, worktree_path }) => marks.includes(id) || worktree_path === project.cwd);
  if (!caller) return;
  throw new MusterError('usage', `${caller.name} is a worker, and workers don't start agents.`, {
    hint: `do the task without them; the user can start agents from ${caller.checkout}`,
  });
}
