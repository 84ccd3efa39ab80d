/** Decides for `prune` whether an agent's work has reached a branch: by checkpoint, merge, squash or rebase. */

import { branchRef, isAncestor, resolveCommit, shortId, shortRef, treeOf } from '../../git/refs.ts';
import { readLedger } from '../../state/ledger.ts';
import type { Agent } from '../../state/record.ts';
import { repositoryOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { explainShortfall } from '../work/explain-lineage.ts';
import { findAbsorbing } from '../work/lineage/fate.ts';
import { readWork, type Work } from '../work/read-work.ts';
import { describeStrays, findStrays } from '../work/stray-work.ts';

export type Verdict = { landed: boolean; reason: string };

/** Asks the ledger, because by ancestry an agent that only pulled its base branch is just like one that was merged. */
const hasCommitted = (ctx: Context, agent: Agent) => readLedger(ctx.paths, agent.id).made.length > 0;

/** Says in words how `work` reached the branch at `tip`, or returns undefined if not all of it is there. */
async function howLanded(ctx: Context, agent: Agent, work: Work, branch: string, tip: string) {
  const { repository, base, head, tree } = work;
  if (tree !== (await treeOf(repository, base))) {
    const commit = await findAbsorbing(repository, { base, work: tree }, tip);
    return commit && `${branch} has its changes as of ${shortId(commit)}, by a squash or rebase`;
  }
  if (agent.landing) return `checkpointed into ${branch}`;
  if (head === agent.base_commit || !hasCommitted(ctx, agent)) return undefined;
  return (await isAncestor(repository, head, tip)) ? `merged into ${branch}` : undefined;
}

/** Whether all of the agent's work, uncommitted included, is on one of `refs`, however it got there. */
export async function judgeLanded(ctx: Context, agent: Agent, refs: readonly string[]): Promise<Verdict> {
  let shortfall: string | undefined;
  for (const ref of new Set(refs.filter((each) => each !== branchRef(agent.branch_name)))) {
    const tip = await resolveCommit(repositoryOf(ctx, agent), ref);
    if (!tip) continue;
    const work = await readWork(ctx, agent, { ref, commit: tip });
    const reason = await howLanded(ctx, agent, work, shortRef(ref), tip);
    if (!reason) continue;
    const strays = await findStrays(ctx, agent, work, tip);
    if (strays.length > 0) return { landed: false, reason: `it ${describeStrays(strays)}` };
    const lack = await explainShortfall(ctx, agent, work, tip);
    if (!lack) return { landed: true, reason };
    shortfall = lack;
  }
  if (shortfall) return { landed: false, reason: shortfall };

  const work = await readWork(ctx, agent);
  const { repository, base, head, tree } = work;
  if (agent.landing || tree !== (await treeOf(repository, base)))
    return { landed: false, reason: 'it has work that has not landed' };
  const strays = await findStrays(ctx, agent, work, base);
  if (strays.length > 0) return { landed: false, reason: `it ${describeStrays(strays)}` };
  // Without a reflog, which can have expired, merged commits can't be told from pulled ones.
  const reason =
    head === agent.base_commit
      ? 'it has done no work yet'
      : 'it has no changes, and no sign that any were merged';
  return { landed: false, reason };
}
