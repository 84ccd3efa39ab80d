/** Works out, in git objects, where a sync would take an agent. No file or ref changes. */
import type { Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { count, listed, shellWord } from '../../base/text/words.ts';
import { writeCommit, writeInternalCommit } from '../../git/commits.ts';
import { changedPaths } from '../../git/diff.ts';
import { git } from '../../git/git.ts';
import { isAncestor, listRefs, shortId, shortRef, treeOf } from '../../git/refs.ts';
import type { Start, Sync } from '../../state/history.ts';
import type { Agent } from '../../state/record.ts';
import { signingFor } from '../../worktree/commit.ts';
import { withoutEditsTo } from '../../worktree/content/setup-output.ts';
import { combine, ownCommits, planRebase, writeRebase } from '../../worktree/replay.ts';
import { type Snapshot, stagedIn } from '../../worktree/snapshot.ts';
import { defaultMessage } from '../commit-message/default-message.ts';
import type { Context } from '../context.ts';
import { refuseEntangled } from '../work/explain-lineage.ts';
import type { Work } from '../work/read-work.ts';
import { carrySnapshot } from './apply.ts';

/** The agent's base branch, and the commit that it is at. */
export type Base = { ref: string; commit: string };

export type SyncPlan = Pick<Sync, 'method' | 'from' | 'to' | 'start_after'>;

/** A conflict between an agent's work and its base, which the agent could resolve. */
export class SyncConflict extends MusterError {
  constructor({ name }: Agent, { ref }: Base, files: string[]) {
    super('conflict', `${name}'s work conflicts with ${shortRef(ref)} in ${listed(files)}.`, {
      outcome: 'nothing-changed',
      files,
      hint: `let ${name} resolve it: muster sync ${name} --resolve`,
    });
  }
}

export const startOf = ({ base_commit, dirty_base = false }: Agent): Start => ({ base_commit, dirty_base });

/** Whether the agent's base commit is the one that `prompt --dirty` made of the user's uncommitted changes. */
const hasDirtyStart = (agent: Agent) => agent.dirty_base === true && !agent.landing;

/** The commits in the agent's history that the user has taken off its base. */
export const removedFrom = (agent: Agent, { lineage }: Work) =>
  lineage.removed.filter((id) => !(hasDirtyStart(agent) && id === agent.base_commit));

/**
 * Returns the commit for the agent's work to stand on. That is the base's tip, with any uncommitted changes of the
 * user's that the agent started from on top. If the base conflicts with those, the user has committed another version.
 */
async function chooseFloor(at: Place, agent: Agent, base: Base): Promise<string> {
  if (!hasDirtyStart(agent)) return base.commit;
  const change = { base: await git(at, ['rev-parse', `${agent.base_commit}^`]), work: agent.base_commit };
  const merged = await combine(at, change, base.commit);
  const tree = await withoutEditsTo(at, [base.commit, merged.tree], merged.conflicts);
  if (tree === (await treeOf(at, base.commit))) return base.commit;
  const message = `Uncommitted changes on ${shortRef(base.ref)}`;
  return writeInternalCommit(at, { tree, parents: [base.commit], message });
}

/** Whether a remote has the agent's branch, or has its `first` commit under another name, as far as this repository knows. */
async function isPushed(at: Place, { branch_name }: Agent, first: string | undefined): Promise<boolean> {
  if ((await listRefs(at, `refs/remotes/*/${branch_name}`)).size > 0) return true;
  return first !== undefined && (await listRefs(at, `--contains=${first}`, 'refs/remotes')).size > 0;
}

/** A merge would keep the removed commits in a branch that may yet be merged into the base. */
function refuseToKeepRemoved(agent: Agent, base: Base, removed: string[]): MusterError {
  const branch = shortRef(base.ref);
  const commits = `${count(removed.length, 'commit')} that ${branch} no longer has (${listed(removed.map(shortId), 3)})`;
  const kind = agent.keeps_branch ? 'a branch of yours' : 'a branch that has been pushed';
  return new MusterError(
    'failed',
    `${agent.name}'s branch holds ${commits}, and muster doesn't rewrite ${kind}.`,
    {
      outcome: 'nothing-changed',
      hint: `have ${agent.name} leave that out: git rebase --interactive ${shellWord(branch)}`,
    },
  );
}

/** Writes the commit that the agent's branch is to be at, which has the files `tree`. */
async function writeHead(
  ctx: Context,
  agent: Agent,
  work: Work,
  { base, floor, tree }: { base: Base; floor: string; tree: string },
): Promise<{ method: Sync['method']; head: string }> {
  const { repository: at, head, lineage } = work;
  if (await isAncestor(at, head, floor)) return { method: 'fast-forward', head: floor };
  const signing = await signingFor(at, ctx.attended);
  const commits = await ownCommits(at, { base: work.base, work: head }, floor, lineage.buried);
  if (!agent.keeps_branch && !(await isPushed(at, agent, commits[0]?.id))) {
    const steps = await planRebase(at, commits, floor, tree);
    if (steps) return { method: 'rebase', head: await writeRebase(at, steps, floor, signing) };
    // Commits that don't apply one by one are kept by a merge, unless that would keep what has to go.
    if (lineage.removed.length > 0) {
      ctx.warn(
        `${agent.name}'s commits don't apply to ${shortRef(base.ref)} one by one, so they become one.`,
      );
      const commit = {
        tree,
        parents: [floor],
        message: agent.message ?? defaultMessage(ctx, agent),
        author: commits.at(-1)?.author,
      };
      return { method: 'rebase', head: await writeCommit(at, commit, signing) };
    }
  }
  if (lineage.removed.length > 0) throw refuseToKeepRemoved(agent, base, lineage.removed);
  const message = `Merge branch '${shortRef(base.ref)}' into ${agent.branch_name}\n`;
  return { method: 'merge', head: await writeCommit(at, { tree, parents: [head, floor], message }, signing) };
}

/** Leaves out what setup wrote to a file that the base has changed too. That is no work, so it must not conflict. */
async function withoutStaleSetup(work: Work, from: Snapshot, tree: string): Promise<Snapshot> {
  const { repository: at, head, fromSetup = [] } = work;
  const incoming = new Set(fromSetup.length > 0 ? await changedPaths(at, head, tree) : []);
  const stale = fromSetup.filter((file) => incoming.has(file));
  if (stale.length === 0) return from;
  const [commit, staged] = await Promise.all(
    [from.commit, stagedIn(from)].map((each) => withoutEditsTo(at, [head, each], stale)),
  );
  return { head, commit: commit ?? from.commit, staged };
}

/** `from` is a snapshot of the agent's worktree, and `work` its work for the base. Throws if they conflict. */
export async function planSync(
  ctx: Context,
  agent: Agent,
  work: Work,
  from: Snapshot,
  base: Base,
): Promise<SyncPlan> {
  const { repository: at } = work;
  refuseEntangled(agent, work, shortRef(base.ref));
  const floor = await chooseFloor(at, agent, base);
  const { tree, conflicts } = await combine(at, { base: work.base, work: from.head }, floor);
  if (conflicts.length > 0) throw new SyncConflict(agent, base, conflicts);
  const { method, head } = await writeHead(ctx, agent, work, { base, floor, tree });

  const uncommitted = { from: { head: from.head, commit: from.head }, to: { head, commit: head } };
  const carried = await carrySnapshot(at, await withoutStaleSetup(work, from, tree), uncommitted, head);
  if (carried.conflicts.length > 0) throw new SyncConflict(agent, base, carried.conflicts);

  // An agent with commits keeps its base commit, as when it rebases by itself. Commits that the user has merged by
  // hand would otherwise count as older than the agent, and not be its work again after a reset.
  const movesStart = from.head === agent.base_commit || hasDirtyStart(agent);
  const start = movesStart ? { base_commit: floor, dirty_base: floor !== base.commit } : startOf(agent);
  return { method, from, to: carried.snapshot, start_after: start };
}
