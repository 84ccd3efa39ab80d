/**
 * `checkpoint --only`, which lands some files of an agent's work. The part becomes one commit on the work's base, and
 * the agent's branch takes that commit in. Its history then says by itself what has landed and what is still its work.
 */
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { listed } from '../../base/words.ts';
import { type Signing, writeCommit } from '../../git/commits.ts';
import { changedPaths, listChanges } from '../../git/diff.ts';
import { mergeBases, treeOf } from '../../git/refs.ts';
import { addToLedger } from '../../state/ledger.ts';
import type { Agent } from '../../state/record.ts';
import { withoutEditsTo } from '../../worktree/content/setup-output.ts';
import { type Pathspec, toGitPathspec } from '../changes/pathspecs.ts';
import type { Context } from '../context.ts';
import type { Work } from '../work/read-work.ts';
import { adoptCommit } from './commit-pending.ts';

export const onlyInput = z.array(z.string()).default([]);

/** Lists the paths of the work that `pathspecs` select. A rename counts as two paths. */
async function selectPaths({ repository, base, tree }: Work, pathspecs: readonly Pathspec[]) {
  const changes = await listChanges(repository, [base, tree], { pathspecs: pathspecs.map(toGitPathspec) });
  return changes.flatMap(({ from, path }) => (from === undefined ? [path] : [from, path]));
}

/** Returns the part of `work` that `only` selects, as if the agent had done nothing else and committed nothing. */
export async function choosePart({ name }: Agent, work: Work, only: readonly Pathspec[] = []): Promise<Work> {
  if (only.length === 0) return work;
  const refuse = (reason: string) =>
    new MusterError('usage', reason, {
      outcome: 'nothing-landed',
      hint: `list its files: muster diff ${name} --stat`,
    });
  // A typing slip in one of several paths would otherwise land less than the user believes.
  for (const pathspec of only)
    if (!pathspec.excludes && (await selectPaths(work, [pathspec])).length === 0)
      throw refuse(`${name}'s work has no change in ${pathspec.typed}.`);
  const paths = await selectPaths(work, only);
  if (paths.length === 0) throw refuse(`--only leaves out all of ${name}'s work.`);

  const { repository, base, unfinished, fromSetup } = work;
  const tree = await withoutEditsTo(repository, [work.tree, base], paths);
  if (tree === work.tree) return work;
  const lineage = { ...work.lineage, buried: [] };
  return { repository, base, head: base, tree, lineage, unfinished, fromSetup, isPart: true };
}

/**
 * Puts `commit`, the committed `part` of the agent's work `whole`, on the agent's branch. That takes a merge if the agent
 * has commits of its own, which stay as they are. None of its files changes. Returns the part as the branch now has it.
 */
export async function handPartToAgent(
  ctx: Context,
  agent: Agent,
  { whole, part }: { whole: Work; part: Work },
  { commit, message, signing }: { commit: string; message: string; signing: Signing },
): Promise<string> {
  const { repository: at, base, head } = whole;
  // A base that muster has built must not enter the agent's history, so the commits that it was built on stand in.
  const parents = await mergeBases(at, base, [head]);
  const tree = await treeOf(at, commit);
  const own = parents[0] === base ? commit : await writeCommit(at, { tree, parents, message }, signing);
  // After a merge no reflog names this commit. It has to be known as the agent's, to be its work again after an undo.
  addToLedger(ctx.paths, agent.id, { made: [own] });

  let tip = own;
  if (head !== base) {
    const paths = await changedPaths(at, base, tree);
    const merged = await withoutEditsTo(at, [tree, await treeOf(at, head)], paths);
    const merge = { tree: merged, parents: [head, own], message: 'Merge the part that was checkpointed\n' };
    tip = await writeCommit(at, merge, signing);
  }
  if (!(await adoptCommit(ctx, agent, whole, head, tip))) {
    throw new MusterError('failed', `${agent.name} committed meanwhile.`, {
      outcome: 'nothing-landed',
      hint: 'try again',
    });
  }
  const edited = await changedPaths(at, part.tree, tree);
  if (edited.length > 0)
    ctx.warn(
      `A commit hook edited ${listed(edited, 3)}. ${agent.name} keeps its own version, which counts as work again.`,
    );
  return own;
}
