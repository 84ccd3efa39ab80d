/** Tells the user what an agent's lineage (see lineage/) means for a landing. */
import { MusterError } from '../../base/error.ts';
import { listed, shellWord } from '../../base/text/words.ts';
import { isAncestor, resolveCommit, shortId, treeOf } from '../../git/refs.ts';
import { readLedger } from '../../state/ledger.ts';
import type { Agent } from '../../state/record.ts';
import { combine } from '../../worktree/replay.ts';
import type { Context } from '../context.ts';
import type { Work } from './read-work.ts';

/** Refuses work that can't be separated from commits that are not the agent's and that the target lacks. */
export function refuseEntangled({ name }: Agent, { lineage }: Pick<Work, 'lineage'>, branch: string): void {
  const files = lineage.entangled;
  if (files.length === 0) return;
  throw new MusterError(
    'conflict',
    `${name}'s work in ${listed(files)} is mixed with commits that are not its own and that ${branch} doesn't have.`,
    {
      outcome: 'nothing-changed',
      files,
      hint: `have ${name} drop those commits from its branch: git rebase --interactive ${shellWord(branch)}`,
    },
  );
}

/** Whether the agent has changed nothing that counts as work, and has never committed or landed anything. */
export async function hasDoneNoWork(ctx: Context, agent: Agent, work: Work): Promise<boolean> {
  const { made, landings } = readLedger(ctx.paths, agent.id);
  if (agent.landing || landings.length > 0 || made.length > 0) return false;
  return work.head === agent.base_commit && work.tree === (await treeOf(work.repository, work.head));
}

/** Returns the agent's last landing if the history of `onto` has it, but the files of `onto` lack its change. */
async function findReverted(ctx: Context, agent: Agent, { repository: at }: Work, onto: string) {
  const landing = readLedger(ctx.paths, agent.id).landings.findLast(({ is_undone }) => !is_undone);
  if (!landing || landing.commit === onto || !(await resolveCommit(at, landing.commit))) return undefined;
  if (!(await isAncestor(at, landing.commit, onto))) return undefined;
  const { tree, conflicts } = await combine(at, { base: landing.before, work: landing.commit }, onto);
  return conflicts.length === 0 && tree !== (await treeOf(at, onto)) ? landing : undefined;
}

/** Explains why the target lacks some of what the agent has landed, which won't land again. Undefined if it lacks none. */
export async function explainShortfall(
  ctx: Context,
  agent: Agent,
  work: Work,
  onto: string,
): Promise<string | undefined> {
  const { edited } = work.lineage;
  const landing = edited ?? (await findReverted(ctx, agent, work, onto));
  if (!landing) return undefined;
  return (
    `${agent.name}'s work landed on ${landing.branch} as ${shortId(landing.commit)}, and has since been ` +
    `${edited ? 'rewritten' : 'reverted, whole or in part,'} there. What was taken out doesn't land again.`
  );
}
