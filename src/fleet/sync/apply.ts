/** What a sync and its undo share: reading an agent's worktree, carrying its work elsewhere, and moving it there. */
import { mayBeWorking, whyUnfinished } from '../../agents/outcome.ts';
import type { Place } from '../../base/env.ts';
import { MusterError, toError } from '../../base/error.ts';
import { confirmLock } from '../../base/lock.ts';
import { writeInternalCommit } from '../../git/commits.ts';
import { changeRefs, currentBranch, treeOf } from '../../git/refs.ts';
import { shiftSchema } from '../../state/history.ts';
import { agentLock } from '../../state/locks.ts';
import type { Agent } from '../../state/record.ts';
import { patchAgents } from '../../state/store.ts';
import { combine } from '../../worktree/replay.ts';
import { type Shift, shiftWorktree } from '../../worktree/shift.ts';
import { type Snapshot, stagedIn, takeSnapshot } from '../../worktree/snapshot.ts';
import { surveyWorktree } from '../../worktree/survey.ts';
import { repositoryOf, worktreeOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { savedRef } from '../journal/snapshot-refs.ts';
import { withInput } from '../messages/input-channel.ts';
import { finishInterrupted } from '../recovery/finish-interrupted.ts';
import { defineStep, nothing, perMachine } from '../remote-steps.ts';
import { readAgentStatus } from '../status/read-status.ts';

/** An agent may be in the middle of a turn, so its files must not change. */
export class MidTurnError extends MusterError {}

export async function requireIdle(ctx: Context, agent: Agent): Promise<void> {
  const seen = await readAgentStatus(ctx, agent);
  if (seen.silence) throw toError(seen.silence);
  if (seen.status === 'queued' || !mayBeWorking(seen)) return;
  const { name } = agent;
  throw new MidTurnError('failed', `${name} ${whyUnfinished(seen)}.`, {
    outcome: 'nothing-changed',
    hint:
      seen.status === 'unknown' ? `if it is not: muster stop ${name}` : `wait for it: muster wait ${name}`,
  });
}

async function readSnapshotHere(ctx: Context, agent: Agent): Promise<Snapshot> {
  const worktree = worktreeOf(ctx, agent);
  const survey = await surveyWorktree(worktree);
  return takeSnapshot(worktree, survey, survey.head ?? agent.base_commit, `Snapshot of ${agent.name}`);
}

export const shiftIdleAgent = defineStep({
  name: 'shift',
  input: shiftSchema,
  output: nothing,
  uncertainty: ({ name }) => `${name}'s worktree was changed`,
  // While this holds the agent's input, no message from muster can begin a turn.
  run: (ctx, agent, shift) =>
    withInput(ctx, agent, async () => {
      await requireIdle(ctx, agent);
      const worktree = worktreeOf(ctx, agent);
      if ((await currentBranch(worktree)) !== agent.branch_name) {
        throw new MusterError('failed', `${agent.name} has left its branch ${agent.branch_name}.`, {
          outcome: 'nothing-changed',
          hint: 'have it switch back, then try again',
        });
      }
      await shiftWorktree(worktree, agent.branch_name, shift);
    }),
});

/** `saved` is a commit that leads to all that the shift names, and `base` is what the agent takes in, if anything. */
type Delivery = { shift: Shift; saved: string; base?: { ref: string; commit: string } | undefined };

const shiftHere = (ctx: Context, agent: Agent, { shift }: Delivery) => shiftIdleAgent(ctx, agent, shift);

declare module '../context.ts' {
  interface Hosts {
    readSnapshot: typeof readSnapshotHere;
    shiftAgent: typeof shiftHere;
  }
}

/** Stores the agent's branch, index and files as they are now in this machine's repository. */
export const readSnapshot = perMachine(readSnapshotHere, (hosts) => hosts.readSnapshot);

const shiftAgent = perMachine(shiftHere, (hosts) => hosts.shiftAgent);

/**
 * Returns `snapshot` on the commit `head`, with the difference between the ends of a shift made to its index and to its
 * files. What was staged stays staged, and the rest stays unstaged.
 */
export async function carrySnapshot(at: Place, snapshot: Snapshot, { from, to }: Shift, head: string) {
  const [staged, files] = await Promise.all([
    combine(at, { base: stagedIn(from), work: stagedIn(snapshot) }, stagedIn(to)),
    combine(at, { base: from.commit, work: snapshot.commit }, to.commit),
  ]);
  const commitOn = async (parent: string, tree: string, message: string) =>
    tree === (await treeOf(at, parent))
      ? parent
      : writeInternalCommit(at, { tree, parents: [parent], message });
  const index = await commitOn(head, staged.tree, 'Snapshot (staged)');
  return {
    snapshot: { head, staged: index, commit: await commitOn(index, files.tree, 'Snapshot') },
    conflicts: [...new Set([...staged.conflicts, ...files.conflicts])],
  };
}

/** Gives both ends of a shift a ref, whose files are those from before it. */
export async function saveShift(ctx: Context, agent: Agent, { from, to }: Shift) {
  const at = repositoryOf(ctx, agent);
  const commit = await writeInternalCommit(at, {
    tree: `${from.commit}^{tree}`,
    parents: [...new Set([from.commit, to.commit])],
    message: `Snapshot of ${agent.name}`,
  });
  const ref = savedRef('synced');
  await changeRefs(at, [{ ref, from: null, to: commit }], 'sync');
  return { ref, commit };
}

/**
 * Makes a shift that the history entry `operation` describes once `record` has run. The caller holds the agent's lock.
 * The result is recorded as it would be after a crash, and so is right however the attempt ended.
 */
export async function applyShift(
  ctx: Context,
  agent: Agent,
  operation: number,
  record: () => void,
  delivery: Delivery,
): Promise<void> {
  ctx.signal.throwIfAborted();
  confirmLock(agentLock(ctx.paths, agent.id));
  const intent = { phase: 'syncing', operation } as const;
  await patchAgents(ctx.paths, [agent], intent);
  try {
    record();
    await shiftAgent(ctx, agent, delivery);
  } finally {
    await finishInterrupted(ctx, { ...agent, ...intent });
  }
}
