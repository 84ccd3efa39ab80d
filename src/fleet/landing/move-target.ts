/** Moves the target, which nothing else in a landing changes. Once the branch has moved, the landing has succeeded. */
import { toProblem } from '../../base/error.ts';
import { withoutHooks } from '../../git/confined.ts';
import type { Landing } from '../../state/history.ts';
import { addToLedger } from '../../state/ledger.ts';
import type { Agent } from '../../state/record.ts';
import { patchAgents } from '../../state/store.ts';
import { installedHooks } from '../../worktree/hooks.ts';
import { moveBranch } from '../../worktree/move-branch.ts';
import type { Context } from '../context.ts';
import type { Journal } from '../journal/journal.ts';
import { isOnBranch } from '../journal/landing-outcome.ts';
import type { KillResult } from '../kill/kill.ts';
import { finishInterrupted } from '../recovery/finish-interrupted.ts';
import type { Target } from '../work/target-branch.ts';

/** Runs a step that follows a landing. Its failure is a warning, because the work has landed all the same. */
export async function afterLanding(
  ctx: Context,
  { name }: Agent,
  step: () => Promise<unknown>,
): Promise<void> {
  try {
    await step();
  } catch (error) {
    ctx.warn(
      `${name}'s work has landed, but a step after that failed: ${toProblem(error).message} See: muster doctor`,
    );
  }
}

/** Runs the kills that follow a landing. If they fail as a whole, each agent gets the problem and the landing stands. */
export function killsAfterLanding(
  agents: readonly Agent[],
  kill: () => Promise<KillResult[]>,
): Promise<KillResult[]> {
  return kill().catch((error) =>
    agents.map(({ name, checkout }) => ({
      name,
      repository: checkout,
      killed: false,
      snapshot: null,
      kept: null,
      left: [],
      problem: toProblem(error),
    })),
  );
}

/** Records the intent, moves the branch and records the result. Returns false if the branch was no longer at `before`. */
export async function moveTarget(
  ctx: Context,
  agent: Agent,
  target: Target,
  journal: Journal,
  move: Pick<Landing, 'branch' | 'before' | 'commit' | 'head' | 'is_partial'>,
): Promise<boolean> {
  const operation = journal.idFor(agent.git_dir);
  await patchAgents(ctx.paths, [agent], { phase: 'landing', operation });
  const landing: Landing = {
    ...move,
    agent_id: agent.id,
    name: agent.name,
    batch: agent.batch,
    base_before: agent.base_commit,
    landing_before: agent.landing,
  };
  journal.amend(agent.git_dir, ({ landings }) => landings.push(landing));

  // The result is recorded as it would be after a crash. That asks git again whether the branch moved, and so is
  // right however the attempt ended.
  const recordResult = () => finishInterrupted(ctx, { ...agent, phase: 'landing', operation });
  const { branch, before: from, commit: to } = move;
  // A post-merge hook would run, outside the sandbox, on files that the agent wrote, and may be one of them.
  const place = agent.sandbox ? { ...target, env: withoutHooks(target.env) } : target;
  // `moveBranch` deliberately examines the user's checkout again, because they may have edited it since the plan.
  const hasMoved = await moveBranch(place, { branch, from, to }, 'forward').catch(async (error) => {
    if (await isOnBranch(target, landing)) return true;
    await recordResult();
    throw error;
  });
  if (!hasMoved) {
    await recordResult();
    return false;
  }
  await afterLanding(ctx, agent, async () => {
    await recordResult();
    addToLedger(ctx.paths, agent.id, { landings: [{ ...landing, is_undone: false }] });
    if (agent.sandbox && (await installedHooks(target, ['post-merge'])).length > 0)
      ctx.warn(`Your post-merge hook was not run, because ${agent.name}'s work comes from a sandbox.`);
  });
  return true;
}
