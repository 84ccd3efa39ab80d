/**
 * `checkpoint --only`, which lands some files of an agent's work. The part becomes one commit on the work's base, and
 * the agent's branch takes that commit in. Its history then says by itself what has landed and what is still its work.
 */
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { isInside } from '../../base/files.ts';
import { listed } from '../../base/text/words.ts';
import { type Signing, writeCommit } from '../../git/commits.ts';
import { changedPaths, listChanges, pathsOf } from '../../git/diff.ts';
import { tryGit } from '../../git/git.ts';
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
  return changes.flatMap(pathsOf);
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
    if (!pathspec.magic.includes('exclude') && (await selectPaths(work, [pathspec])).length === 0)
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
 * Gives the agent what a commit hook made of the part, which is now `tree`, or its next checkpoint would take that back.
 * Returns the edited files that stay as the agent has them: those with other work of its own, and all on a host.
 */
async function takeHookEdits(whole: Work, part: Work, tree: string): Promise<string[]> {
  const edited = await changedPaths(whole.repository, part.tree, tree);
  const worktree = whole.files?.worktree;
  if (!worktree || edited.length === 0) return edited;
  const own = [
    ...(await changedPaths(whole.repository, part.tree, whole.tree)),
    // This finds what the agent has written since, and an ignored file where the hook has added one.
    ...(await listChanges(worktree, [part.tree])).flatMap(pathsOf),
  ];
  const kept = edited.filter((file) => own.some((each) => isInside(each, file) || isInside(file, each)));
  const taken = edited.filter((file) => !kept.includes(file));
  if (taken.length === 0) return kept;
  const restore = [
    '--literal-pathspecs',
    'restore',
    `--source=${tree}`,
    '--pathspec-from-file=-',
    '--pathspec-file-nul',
  ];
  const { code } = await tryGit(worktree, restore, {
    input: taken.join('\0'),
    config: { 'core.hooksPath': '/dev/null' },
  });
  return code === 0 ? kept : edited;
}

/**
 * Puts `commit`, the committed `part` of the agent's work `whole`, on the agent's branch. That takes a merge if the agent
 * has commits of its own, which stay as they are. Only a hook changes its files. Returns the part as the branch now has it.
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
  const kept = await takeHookEdits(whole, part, tree);
  if (kept.length > 0)
    ctx.warn(
      `A commit hook edited ${listed(kept, 3)}. ${agent.name} keeps its own version, which counts as work again.`,
    );
  return own;
}
