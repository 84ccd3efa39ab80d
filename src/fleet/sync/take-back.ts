/** The undo of a sync. It takes the base's changes out of the agent again, and keeps all that the agent has done since. */
import { MusterError } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import { listCommits } from '../../git/commits.ts';
import { readGraph } from '../../git/graph.ts';
import { isAncestor, listRefs, resolveCommit } from '../../git/refs.ts';
import { type Entry, historyOf, type Sync } from '../../state/history.ts';
import { addToLedger } from '../../state/ledger.ts';
import type { Agent } from '../../state/record.ts';
import { signingFor } from '../../worktree/commit.ts';
import { combine, planRebase, writeRebase } from '../../worktree/replay.ts';
import type { Context } from '../context.ts';
import { refuseUnfinished } from '../landing/can-land.ts';
import { readWork, type Work } from '../work/read-work.ts';
import { applyShift, carrySnapshot, readSnapshot, requireIdle, saveShift } from './apply.ts';

/** The agent's branch has gone on in a way that waiting, or dropping an edit, won't mend. */
export class OvertakenError extends MusterError {}

function refusal({ name, ref }: Sync, cause: string, files?: string[], Kind = MusterError): MusterError {
  return new Kind(files ? 'conflict' : 'failed', `${name}'s sync can't be taken back: ${cause}.`, {
    outcome: 'nothing-changed',
    files,
    hint: `its work from before the sync is in ${ref}; to undo an earlier entry, give its id from: muster history`,
  });
}

const conflictIn = (sync: Sync, files: string[]) =>
  refusal(sync, `its later work in ${listed(files)} builds on what the sync brought`, files);

/** Returns the commits that the agent has made since the sync. Throws if its history has changed in any other way. */
async function commitsSince(agent: Agent, { repository: at, head, base }: Work, sync: Sync) {
  const overtaken = (cause: string) => refusal(sync, cause, undefined, OvertakenError);
  if (agent.landing?.commit !== sync.landed) throw overtaken('its work has landed since');
  if (!(await resolveCommit(at, sync.from.commit))) throw overtaken('its snapshot has been deleted');
  if (!(await isAncestor(at, sync.to.head, head))) throw overtaken('its branch has been rewritten since');
  const pushed = await listRefs(at, `--contains=${sync.to.head}`, `refs/remotes/*/${agent.branch_name}`);
  if (pushed.size > 0) throw overtaken('its branch has been pushed since');
  const commits = await listCommits(at, head, [sync.to.head]);
  const own = await listCommits(at, head, [sync.to.head, base]);
  if (own.length < commits.length || commits.some(({ parents }) => parents.length > 1))
    throw overtaken('it has taken in other commits since');
  if (commits.length > 0 && agent.keeps_branch)
    throw overtaken("it has committed since, and muster doesn't rewrite a branch of yours");
  return commits;
}

/** Returns the agent's last commit from before the sync, with copies of its later commits on top. */
async function writeHead(ctx: Context, agent: Agent, work: Work, sync: Sync): Promise<string> {
  const { repository: at } = work;
  const commits = await commitsSince(agent, work, sync);
  const { tree, conflicts } = await combine(at, { base: sync.to.head, work: work.head }, sync.from.head);
  if (conflicts.length > 0) throw conflictIn(sync, conflicts);
  const steps = await planRebase(at, commits, sync.from.head, tree);
  if (!steps) throw refusal(sync, 'its later commits build on what the sync brought', []);
  return writeRebase(at, steps, sync.from.head, await signingFor(at, ctx.attended));
}

/** Takes back one of the entry's syncs, and returns a ref to the agent's work as it was. The caller holds the agent's lock. */
export async function takeBackSync(ctx: Context, agent: Agent, entry: Entry, sync: Sync): Promise<string> {
  await requireIdle(ctx, agent);
  const work = await readWork(ctx, agent);
  const { repository: at } = work;
  refuseUnfinished(agent, work, 'sync');
  const head = await writeHead(ctx, agent, work, sync);
  const from = await readSnapshot(ctx, agent);
  if (from.head !== work.head) throw refusal(sync, 'it has just committed');
  const { snapshot: to, conflicts } = await carrySnapshot(at, from, { from: sync.to, to: sync.from }, head);
  if (conflicts.length > 0) throw conflictIn(sync, conflicts);

  const shift = { from, to };
  const saved = await saveShift(ctx, agent, shift);
  addToLedger(ctx.paths, agent.id, { made: [...(await readGraph(at, [head], sync.from.head)).keys()] });
  const record = () =>
    historyOf(ctx.paths, agent.git_dir).amend(entry.id, ({ syncs = [] }) => {
      for (const each of syncs) if (each.ref === sync.ref) each.undoing = shift;
    });
  await applyShift(ctx, agent, entry.id, record, { shift, saved: saved.commit });
  return saved.ref;
}
