/**
 * Chooses the commit to push. That is the agent's own last commit, unless its history holds commits that the user
 * has taken off the base. Merging the request would bring those back, so copies of the agent's commits go instead.
 */
import { MusterError } from '../../base/error.ts';
import { count, shellWord } from '../../base/text/words.ts';
import { listCommits, type Signing, writeCommit } from '../../git/commits.ts';
import { readGraph } from '../../git/graph.ts';
import { mergeBases, resolveCommit, shortId, shortRef, treeOf } from '../../git/refs.ts';
import type { Agent } from '../../state/record.ts';
import { combine, ownCommits, planRebase, writeRebase } from '../../worktree/replay.ts';
import { baseTipOf, type Work } from '../work/read-work.ts';

type Request = {
  /** The remote's version of the branch that the request goes into, if this repository has fetched it. */
  onto: string | undefined;
  /** The remote-tracking ref of the agent's branch. */
  pushedRef: string;
  /** The message for a single commit of all the work, which is made if its commits can't be copied one by one. */
  message(): Promise<string>;
  signing: Signing;
};

function refusal(agent: Agent, { lineage }: Work, cause: string, isPushed: boolean): MusterError {
  const base = shortRef(agent.base_ref ?? agent.branch_from);
  const ids = lineage.removed.slice(0, 3).map(shortId).join(', ');
  const rebase = `have ${agent.name} leave that out (git rebase --interactive ${shellWord(base)})`;
  return new MusterError(
    'failed',
    `${agent.name}'s branch holds ${count(lineage.removed.length, 'commit')} that ${base} no longer has (${ids}), and ${cause}.`,
    {
      outcome: 'nothing-pushed',
      hint: isPushed ? `${rebase}, then push it yourself with --force-with-lease` : rebase,
    },
  );
}

/** Returns the commit to push, given the commit `head` that holds all the work. Throws if no safe one can be made. */
export async function outgoingCommit(
  agent: Agent,
  work: Work,
  head: string,
  request: Request,
): Promise<string> {
  const { repository: at, base, lineage } = work;
  if (lineage.removed.length === 0) return head;
  const pushed = await resolveCommit(at, request.pushedRef);
  const baseTip = await baseTipOf(at, agent);
  const tips = [request.onto, baseTip].filter((tip) => tip !== undefined);
  const [firstTip] = tips;
  // If this repository has neither the base nor the remote's branch, nothing shows that the remote lost those commits.
  if (!firstTip) return head;
  if (agent.keeps_branch) throw refusal(agent, work, "muster doesn't rewrite a branch of yours", !!pushed);
  const onRemote = pushed ? await readGraph(at, [pushed], firstTip) : undefined;
  if (lineage.removed.some((id) => onRemote?.has(id)))
    throw refusal(agent, work, 'so does its pull request', true);

  // The copies start from the fork if they can, because the base may have gone on to commits that the user has not
  // published. But if the user edited an earlier landing, they start from the base, which alone has that edit.
  const forks = (await mergeBases(at, pushed ?? head, tips)).slice(0, 1);
  const starts = lineage.edited && !pushed ? tips.toReversed() : [...forks, ...(pushed ? [] : tips)];
  for (const start of starts) {
    const { tree, conflicts } = await combine(at, { base, work: head }, start);
    if (conflicts.length > 0) continue;
    const own = await ownCommits(at, { base, work: head }, start, lineage.buried);
    const steps = await planRebase(at, own, start, tree);
    // The copies from an earlier push are kept, so that this push is a fast-forward.
    const earlier = pushed ? await listCommits(at, pushed, [start]) : [];
    if (steps && earlier.every((commit, n) => commit.tree === steps[n]?.tree))
      return writeRebase(at, steps.slice(earlier.length), earlier.at(-1)?.id ?? start, request.signing);
    // A copy keeps its original's author date, so a commit with another date is someone else's and must not be reverted.
    const dates = new Set(own.map(({ author }) => author.GIT_AUTHOR_DATE));
    if (!earlier.every(({ author }) => dates.has(author.GIT_AUTHOR_DATE)))
      throw refusal(agent, work, 'its pull request has commits that it lacks', true);
    const parent = earlier.at(-1)?.id ?? start;
    if ((await treeOf(at, parent)) === tree) return parent;
    const commit = { tree, parents: [parent], message: await request.message(), author: own.at(-1)?.author };
    return writeCommit(at, commit, request.signing);
  }
  throw refusal(agent, work, "its work doesn't apply without that", !!pushed);
}
