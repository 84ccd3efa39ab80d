/**
 * This folder is `muster undo` and `muster history`. An undo moves the branch back from an entry's landings, and then
 * brings back the agents that the entry removed. An entry of `muster sync` is taken back by `undo-syncs.ts` instead.
 */

import * as z from 'zod';
import { MusterError, type Problem, toProblem } from '../../base/error.ts';
import { git, splitLines } from '../../git/git.ts';
import { branchRef, changeRefs, currentBranch, resolveCommit, shortId } from '../../git/refs.ts';
import { type Entry, type History, historyOf, type Landing, namesIn } from '../../state/history.ts';
import { markBacklogOpen } from '../../state/open-backlogs.ts';
import { patchAgents, readAgents } from '../../state/store.ts';
import { hasBacklog } from '../../state/tasks.ts';
import { checkoutOf, type Move, moveBranch, refuseToOverwrite } from '../../worktree/move-branch.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { readHistory } from '../journal/journal.ts';
import { isOnBranch, reverseOf, rewind, wereTakenBack } from '../journal/landing-outcome.ts';
import { savedRef } from '../journal/snapshot-refs.ts';
import { openProject, type Project } from '../project.ts';
import { finishInterrupted } from '../recovery/finish-interrupted.ts';
import { recover, withAgents } from '../recovery/lock-agents.ts';
import { withLandingLock } from '../work/target-branch.ts';
import { isUndoable } from './list-history.ts';
import { restoreAgent } from './restore-agent.ts';
import { type Unsynced, undoSyncs } from './undo-syncs.ts';

export const undoInput = z.object({ id: z.int().optional(), keepLanded: z.boolean().default(false) });

export type Undone = {
  id: number;
  action: string;
  /** `saved` is a ref to the commits that were taken off the branch. */
  branch: (Move & { saved: string }) | null;
  restored: { name: string; was: string; worktree: string }[];
  unsynced: Unsynced[];
  problems: Problem[];
};

function chooseEntry(entries: Entry[], id: number | undefined): Entry {
  const entry =
    id === undefined
      ? entries.findLast((each) => isUndoable(each) && !each.is_automatic && !each.is_overtaken)
      : entries.find((each) => each.id === id);
  if (entry && isUndoable(entry)) return entry;
  const hint = 'see what can be undone: muster history';
  if (id === undefined)
    throw new MusterError('failed', 'There is nothing to undo in this repository.', { hint });
  if (!entry) throw new MusterError('usage', `The history has no entry ${id}.`, { hint });
  const reason = entry.undone_by ? 'has already been undone' : `is a ${entry.action}, which can't be undone`;
  throw new MusterError('failed', `Entry ${id} ${reason}.`, { hint });
}

/** Throws if an entry after `id` can't be read, because that may be the one that the user means to undo. */
function refuseToSkip(history: History, id: number): void {
  for (const later of history.ids().filter((each) => each > id)) history.read(later);
}

/** Says whether each landing starts where the one before ended. If not, the user committed between two of them. */
const isUnbroken = (landings: readonly Landing[]) =>
  landings.every(({ before }, n) => n === 0 || before === landings[n - 1]?.commit);

/** Arguments for `git revert` that name the commits of `landings` which their branch still has, and no other. */
async function revertArguments(project: Project, landings: readonly Landing[]): Promise<string[]> {
  const present: Landing[] = [];
  for (const landing of landings) if (await isOnBranch(project, landing)) present.push(landing);
  const move = reverseOf(present);
  if (!move) return [];
  if (isUnbroken(present)) return [`${shortId(move.to)}..${shortId(move.from)}`];
  // git takes several ranges as one set, so `A..B C..D` would leave out B. Each commit is named, newest first.
  const commits: string[] = [];
  for (const { before, commit } of present.reverse())
    commits.push(
      ...splitLines(await git(project, ['rev-list', '--abbrev-commit', `${before}..${commit}`, '--'])),
    );
  return commits;
}

async function movedSince(project: Project, { id, landings, removals }: Entry, { branch }: Move) {
  const commits = await revertArguments(project, landings);
  const elsewhere = (await currentBranch(project)) === branch ? '' : ` on ${branch}`;
  const revert =
    commits.length > 0
      ? `revert it instead${elsewhere}: git revert ${commits.join(' ')}`
      : `${branch} no longer has the commits that it landed, so there is none to revert`;
  const agents =
    removals.length > 0 ? `; to bring back only the agents: muster undo ${id} --keep-landed` : '';
  return new MusterError(
    'failed',
    `${branch} has moved since that checkpoint, so it can't be taken back. Nothing was changed.`,
    { hint: `${revert}${agents}` },
  );
}

/** Without agents to bring back, `--keep-landed` would do nothing and still use up the entry. */
function refuseIdleUndo({ id, action, removals }: Entry): void {
  if (removals.length > 0) return;
  throw new MusterError(
    'usage',
    `The ${action} in entry ${id} removed no agent, so --keep-landed leaves nothing to undo. Nothing was changed.`,
    { hint: `to take it back: muster undo ${id}; for an earlier entry, see: muster history` },
  );
}

/**
 * Returns the move that takes the entry's landings back, or undefined if none is needed. Throws if it can't be made.
 */
async function planTakeBack(project: Project, entry: Entry): Promise<Move | undefined> {
  const move = reverseOf(entry.landings);
  if (!move) return undefined;
  const tip = await resolveCommit(project, branchRef(move.branch));
  if (tip === move.to) return undefined;
  if (tip !== move.from || !isUnbroken(entry.landings)) throw await movedSince(project, entry, move);
  const checkout = await checkoutOf(project, move.branch);
  if (checkout) await refuseToOverwrite(checkout, move.from, move.to);
  return move;
}

async function takeBack(ctx: Context, project: Project, entry: Entry, move: Move): Promise<Undone['branch']> {
  const saved = savedRef('undone');
  await changeRefs(project, [{ ref: saved, from: null, to: move.from }], 'undo');
  if (!(await moveBranch(project, move, 'back'))) throw await movedSince(project, entry, move);
  const pushed = await git(project, [
    'for-each-ref',
    '--count=1',
    '--format=%(refname:short)',
    `--contains=${move.from}`,
    'refs/remotes',
  ]);
  if (pushed) ctx.warn(`The commits that were taken back had been pushed, and are still on ${pushed}.`);
  return { ...move, saved };
}

const markUndoing = (history: History, id: number, undoing: Entry['undoing']) =>
  history.amend(id, (stored) => Object.assign(stored, { undoing }));

/** Restores the agents that an entry removed. `isFinished` is false if another attempt could restore more of them. */
async function bringBack(ctx: Context, project: Project, entry: Entry, undoneLandings: readonly Landing[]) {
  const restored: Undone['restored'] = [];
  const problems: Problem[] = [];
  let isFinished = true;
  for (const { agent: old, saved } of entry.removals) {
    ctx.progress(`Bringing back ${old.name}`);
    try {
      const rewound = { ...old, ...rewind(old, undoneLandings) };
      const agent = await restoreAgent(ctx, project, rewound, saved, entry.id);
      restored.push({ name: agent.name, was: old.name, worktree: agent.worktree_path });
    } catch (error) {
      problems.push(toProblem(error));
      if (saved && (await resolveCommit(project, saved.commit))) isFinished = false;
    }
  }
  return { restored, problems, isFinished };
}

/** Every step can be repeated, so running an interrupted undo again finishes it. */
async function undoEntry(
  ctx: Context,
  project: Project,
  id: number | undefined,
  wantsLanded: boolean,
): Promise<Undone> {
  const present = () => readAgents(ctx.paths).filter((agent) => agent.git_dir === project.gitDir);
  await recover(ctx, present());
  const entries = readHistory(ctx, project.gitDir);
  const entry = chooseEntry(entries, id);
  const history = historyOf(ctx.paths, project.gitDir);
  if (id === undefined) refuseToSkip(history, entry.id);
  // If an earlier undo moved the branch and then died, the landings stay taken back, whatever was committed since.
  const isTakenBack =
    entry.undoing?.keep_landed === false && (await wereTakenBack(project, entry.landings, ctx.signal));
  const keepLanded = wantsLanded && !isTakenBack;
  if (keepLanded && !entry.undoing?.keep_landed) refuseIdleUndo(entry);
  if (entry.syncs) {
    const { unsynced, problems } = await undoSyncs(ctx, project, entry);
    return { id: entry.id, action: entry.action, branch: null, restored: [], unsynced, problems };
  }
  const landings = keepLanded ? [] : entry.landings;
  const move = isTakenBack ? undefined : await planTakeBack(project, { ...entry, landings });
  let branch: Undone['branch'] = null;

  const involved = new Set([
    ...landings.map((each) => each.agent_id),
    ...entry.removals.map(({ agent }) => agent.id),
  ]);
  // Taking the agents' locks also waits for a kill that is still at work.
  const stillHere = await withAgents(
    ctx,
    present().filter((agent) => involved.has(agent.id)),
    async (agents) => {
      markUndoing(history, entry.id, { checkout: project.checkout, keep_landed: keepLanded });
      if (landings.length === 0) return agents;
      const moving = await patchAgents(ctx.paths, agents, { phase: 'landing', operation: entry.id });
      try {
        if (move) branch = await takeBack(ctx, project, entry, move);
        return agents;
      } finally {
        for (const agent of moving) await finishInterrupted(ctx, agent);
        if (!branch && !(await wereTakenBack(project, landings, ctx.signal)))
          markUndoing(history, entry.id, undefined);
      }
    },
  );

  const undoneLandings = entries.flatMap((each) => {
    if (each === entry) return landings;
    return each.undone_by && !each.kept_landed ? each.landings : [];
  });
  const removals = entry.removals.filter(({ agent }) => !stillHere.some(({ id }) => id === agent.id));
  const { restored, problems, isFinished } = await bringBack(
    ctx,
    project,
    { ...entry, removals },
    undoneLandings,
  );
  if (isFinished)
    history.add('undo', { names: namesIn(entry), undoes: entry.id, kept_landed: keepLanded || undefined });
  return { id: entry.id, action: entry.action, branch, restored, unsynced: [], problems };
}

/** Finishes an interrupted undo and returns true. One that had not yet moved the user's branch is given up instead. */
export async function finishUndo(ctx: Context, id: number): Promise<boolean> {
  const project = await openProject(ctx);
  return withLandingLock(ctx, project.gitDir, async () => {
    await recover(ctx, project.agents);
    const entry = readHistory(ctx, project.gitDir).find((each) => each.id === id);
    if (!entry?.undoing || entry.undone_by) return entry?.undone_by !== undefined;
    const { keep_landed } = entry.undoing;
    if (!keep_landed && !(await wereTakenBack(project, entry.landings, ctx.signal))) {
      markUndoing(historyOf(ctx.paths, project.gitDir), id, undefined);
      return false;
    }
    const [problem] = (await undoEntry(ctx, project, id, keep_landed)).problems;
    if (problem) throw new MusterError(problem.kind, problem.message, { output: problem.output });
    return true;
  });
}

/** Reverses a kill, checkpoint, sync, prune or reset: by default the last that has not been undone. */
export async function undo(ctx: Context, input: z.input<typeof undoInput>): Promise<Undone> {
  const { id, keepLanded } = parseInput(undoInput, input);
  const project = await openProject(ctx);
  const undone = await withLandingLock(ctx, project.gitDir, () => undoEntry(ctx, project, id, keepLanded));
  // An agent that is back may be a task's, whose landing by hand would let other tasks start.
  if (hasBacklog(ctx.paths, project.gitDir)) markBacklogOpen(ctx.paths, project.gitDir);
  return undone;
}
