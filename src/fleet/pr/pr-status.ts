import pLimit from 'p-limit';
import { MusterError, toProblem } from '../../base/error.ts';
import { type Forge, findForge, suitsGh } from '../../git/forge-url.ts';
import { findPushRemote } from '../../git/remotes.ts';
import { readAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import type { AgentJson } from '../status/agent-json.ts';
import { type Checks, readChecks } from './check-runs.ts';
import { type Found, findRequest, type PullRequest, readRequest } from './gh.ts';

export type PrView =
  (PullRequest & { checks: Checks }) | { state: 'none' | 'unknown'; number: null; url: null; checks: null };

/** For all the agents together. */
const DEADLINE_MS = 10_000;
const CONCURRENT_CALLS = 8;

const without = (state: 'none' | 'unknown'): PrView => ({ state, number: null, url: null, checks: null });

async function forgeOf(ctx: Context, { repository: cwd, branch, base }: AgentJson): Promise<Forge> {
  const remote = await findPushRemote({ cwd, env: ctx.env }, [branch, base]);
  const forge = remote && findForge(remote.url);
  if (forge && suitsGh(forge)) return forge;
  throw new MusterError('failed', `${cwd} does not push to GitHub.`);
}

/** Adds each agent's pull request. What gh can't tell in time is `unknown`, with a warning. */
export async function withPullRequests(
  ctx: Context,
  agents: readonly AgentJson[],
  deadlineMs = DEADLINE_MS,
): Promise<(AgentJson & { pr: PrView })[]> {
  const deadline = Date.now() + deadlineMs;
  const reasons = new Set<string>();
  const records = readAgents(ctx.paths);
  function timeLeft(): number {
    const left = deadline - Date.now();
    if (left <= 0) throw new MusterError('timeout', 'gh pr list gave no answer in time.');
    return left;
  }
  async function find(agent: AgentJson): Promise<Found | undefined> {
    const { id, repository, branch } = agent;
    const at = { cwd: repository, env: ctx.env };
    // The request that an agent was started on may come from a fork, where no search by branch finds it.
    const pull = records.find((record) => record.id === id && record.branch_name === branch)?.pull;
    if (pull) return readRequest(at, pull.url, timeLeft());
    return findRequest(at, await forgeOf(ctx, agent), branch, timeLeft());
  }
  async function readState(agent: AgentJson): Promise<PrView> {
    try {
      const found = await find(agent);
      if (!found) return without('none');
      const { state, number, url, runs } = found;
      const at = { cwd: agent.repository, env: ctx.env };
      const checks = runs ? await readChecks(at, url, runs, Math.max(1, deadline - Date.now())) : 'unknown';
      return { state, number, url, checks };
    } catch (error) {
      ctx.signal.throwIfAborted();
      const { message, output = '' } = toProblem(error);
      reasons.add(`${message} ${output.split('\n', 1)[0]}`.trim());
      return without('unknown');
    }
  }
  const joined = await pLimit(CONCURRENT_CALLS).map(agents, async (agent) => ({
    ...agent,
    pr: await readState(agent),
  }));
  for (const reason of reasons) ctx.warn(`Can't tell the state of a pull request: ${reason}`);
  if (joined.some(({ pr }) => pr.checks === 'unknown'))
    ctx.warn(
      "gh's token isn't allowed to read checks. For one that is, sign in through the browser: gh auth login",
    );
  return joined;
}
