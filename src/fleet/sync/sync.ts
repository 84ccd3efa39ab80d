/**
 * This folder is `muster sync`, which brings an agent's base branch into it. A sync is planned in git objects, on a
 * snapshot of the agent's worktree (`plan.ts`), so a conflict changes nothing. Only then is the worktree shifted to the
 * result (`apply.ts`).
 */
import * as z from 'zod';
import { MusterError, type Problem, toProblem } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import { changedPaths } from '../../git/diff.ts';
import { readGraph } from '../../git/graph.ts';
import { countCommits, shortRef } from '../../git/refs.ts';
import type { Sync } from '../../state/history.ts';
import { addToLedger } from '../../state/ledger.ts';
import type { Agent } from '../../state/record.ts';
import { meansAll, selectAgents } from '../agent/find.ts';
import { repositoryOf } from '../agent/locations.ts';
import { resolveConflict } from '../checkpoint/resolve-conflict.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { type Journal, openJournal } from '../journal/journal.ts';
import { ConflictError, refuseUnfinished } from '../landing/can-land.ts';
import { withAgent } from '../recovery/lock-agents.ts';
import { findFirstAbsorbing } from '../work/lineage/fate.ts';
import { baseTipOf, readWork, type Work } from '../work/read-work.ts';
import { applyShift, MidTurnError, readSnapshot, requireIdle, saveShift } from './apply.ts';
import { type Base, planSync, removedFrom, SyncConflict, type SyncPlan, startOf } from './plan.ts';

export const syncInput = z.object({
  names: z.array(z.string()).default([]),
  resolve: z.boolean().default(false),
  timeoutMs: z.number().min(0).optional(),
});

export type Synced = {
  name: string;
  /** The agent's base branch. It is null if the agent has none. */
  base: string | null;
  /** `current` means that there was nothing to bring in. Only an agent that was not named is `skipped`. */
  outcome: 'synced' | 'current' | 'skipped' | 'failed';
  method: Sync['method'] | null;
  /** How many commits of the base the agent gained. */
  gained: number;
  /** How many commits it lost, because they had been taken off the base. */
  dropped: number;
  /** Why the agent was skipped. */
  reason?: string | undefined;
  problem?: Problem | undefined;
};

type Done = Pick<Synced, 'method' | 'gained' | 'dropped'>;

type Options = z.infer<typeof syncInput> & { journal: Journal; isAutomatic: boolean };

const NOTHING: Done = { method: null, gained: 0, dropped: 0 };

class NoBaseError extends MusterError {}

async function baseOf(ctx: Context, agent: Agent): Promise<Base> {
  const { name, base_ref: ref, branch_name: branch } = agent;
  const commit = await baseTipOf(repositoryOf(ctx, agent), agent);
  if (ref && commit) return { ref, commit };
  const reason =
    ref && shortRef(ref) !== branch
      ? `${name}'s base ${shortRef(ref)} is gone.`
      : `${name} has no base branch.`;
  throw new NoBaseError('failed', reason, {
    hint: `have it merge a branch itself: muster send ${name} TEXT`,
  });
}

/** Saves both ends of a sync, and returns its record for the history. */
async function describeSync(ctx: Context, agent: Agent, base: Base, plan: SyncPlan) {
  const { ref, commit } = await saveShift(ctx, agent, plan);
  const sync: Sync = {
    ...plan,
    agent_id: agent.id,
    name: agent.name,
    base: shortRef(base.ref),
    ref,
    start_before: startOf(agent),
    landed: agent.landing?.commit,
  };
  return { sync, saved: commit };
}

const addSync = ({ journal, isAutomatic }: Options, agent: Agent, sync: Sync) =>
  journal.amend(agent.git_dir, (entry) =>
    Object.assign(entry, { syncs: [...(entry.syncs ?? []), sync], is_automatic: isAutomatic || undefined }),
  );

/** Finds the base's commit that holds the agent's commits, if the sync leaves nothing of them, as after a squash. */
async function findCopy({ repository: at, base: floor, head }: Work, { to }: SyncPlan, base: Base) {
  if (floor === head || (await changedPaths(at, base.commit, to.head)).length > 0) return undefined;
  if ((await changedPaths(at, floor, head)).length === 0) return undefined;
  return findFirstAbsorbing(at, { base: floor, work: head }, base.commit);
}

/** Syncs an agent that has no conflict with its base. The caller holds the agent's lock. */
async function syncCleanly(ctx: Context, agent: Agent, options: Options): Promise<Done> {
  const base = await baseOf(ctx, agent);
  const work = await readWork(ctx, agent, base);
  const { repository: at } = work;
  refuseUnfinished(agent, work, 'sync');
  const gained = await countCommits(at, work.head, base.commit);
  const dropped = removedFrom(agent, work).length;
  if (gained + dropped === 0) return NOTHING;
  await requireIdle(ctx, agent);
  const from = await readSnapshot(ctx, agent);
  if (from.head !== work.head)
    throw new MidTurnError('failed', `${agent.name} has just committed.`, { outcome: 'nothing-changed' });

  const plan = await planSync(ctx, agent, work, from, base);
  const { sync, saved } = await describeSync(ctx, agent, base, plan);
  // No reflog will say which of the new commits are the agent's own.
  const floor = plan.start_after.dirty_base && !agent.landing ? plan.start_after.base_commit : base.commit;
  const made = plan.method === 'rebase' ? [...(await readGraph(at, [plan.to.head], floor)).keys()] : [];
  const copy = await findCopy(work, plan, base);
  addToLedger(ctx.paths, agent.id, {
    made,
    copies: copy ? [copy] : undefined,
    taken: { [base.ref]: [floor] },
  });
  const record = () => addSync(options, agent, sync);
  await applyShift(ctx, agent, options.journal.idFor(agent.git_dir), record, { shift: plan, saved, base });
  return { method: plan.method, gained, dropped };
}

function unresolved({ name }: Agent, { details: { files = [] } }: ConflictError): MusterError {
  return new MusterError(
    'conflict',
    `${name} has not resolved ${listed(files)}. The merge stays open in its worktree.`,
    {
      files,
      hint: `let ${name} try again: muster sync ${name} --resolve`,
    },
  );
}

/** Merges the base into the agent's worktree, or takes up a merge that is open, and has the agent resolve it. */
async function syncByResolving(ctx: Context, agent: Agent, options: Options): Promise<Done> {
  await requireIdle(ctx, agent);
  const base = await baseOf(ctx, agent);
  const { repository, head, unfinished } = await readWork(ctx, agent, base);
  const from = unfinished ? { head, commit: head } : await readSnapshot(ctx, agent);
  const target = { ...repository, branch: shortRef(base.ref), ref: base.ref };
  await resolveConflict(ctx, agent, target, { timeoutMs: options.timeoutMs }).catch((error) => {
    throw error instanceof ConflictError ? unresolved(agent, error) : error;
  });
  return withAgent(ctx, agent, async (current) => {
    const to = await readSnapshot(ctx, current);
    // The agent has aborted the merge.
    if (to.head === head) return NOTHING;
    const plan = { method: 'merge', from, to, start_after: startOf(current) } as const;
    addSync(options, current, (await describeSync(ctx, current, base, plan)).sync);
    const lacking = (commit: string) => countCommits(repository, commit, base.commit);
    return { method: 'merge', gained: (await lacking(head)) - (await lacking(to.head)), dropped: 0 };
  });
}

async function syncAgent(ctx: Context, agent: Agent, options: Options): Promise<Done> {
  const cleanly = () => withAgent(ctx, agent, (current) => syncCleanly(ctx, current, options));
  if (!options.resolve) return cleanly();
  if ((await readWork(ctx, agent)).unfinished !== 'merge') {
    try {
      return await cleanly();
    } catch (error) {
      if (!(error instanceof SyncConflict)) throw error;
    }
  }
  const resolved = await syncByResolving(ctx, agent, options);
  // The base may have moved meanwhile, and a merge leaves in what has been taken off it.
  const rest = await cleanly();
  return { ...rest, method: rest.method ?? resolved.method, gained: resolved.gained + rest.gained };
}

/** Brings each agent's base branch into it, and keeps its uncommitted work. One `undo` reverses the whole command. */
export async function syncAgents(
  ctx: Context,
  input: z.input<typeof syncInput>,
  { isAutomatic = false } = {},
): Promise<Synced[]> {
  const options = { ...parseInput(syncInput, input), journal: openJournal(ctx, 'sync'), isAutomatic };
  const results: Synced[] = [];
  for (const agent of await selectAgents(ctx, options.names)) {
    ctx.progress(`Syncing ${agent.name}`);
    const subject = { name: agent.name, base: agent.base_ref ? shortRef(agent.base_ref) : null };
    try {
      const done = await syncAgent(ctx, agent, options);
      results.push({ ...subject, outcome: done.method ? 'synced' : 'current', ...done });
    } catch (error) {
      ctx.signal.throwIfAborted();
      const problem = toProblem(error);
      const isSkipped =
        meansAll(options.names) && (error instanceof MidTurnError || error instanceof NoBaseError);
      results.push(
        isSkipped
          ? { ...subject, outcome: 'skipped', ...NOTHING, reason: problem.reason ?? problem.message }
          : { ...subject, outcome: 'failed', ...NOTHING, problem },
      );
    }
  }
  return results;
}
