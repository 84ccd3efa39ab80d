import pLimit from 'p-limit';
import { MusterError, toProblem } from '../../base/error.ts';
import { type Forge, findForge, suitsGh } from '../../git/forge-url.ts';
import { findPushRemote } from '../../git/remotes.ts';
import { readAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import type { AgentJson } from '../status/agent-json.ts';
import { findRequest, type PullRequest, readRequest } from './gh.ts';

export type PrView = PullRequest | { state: 'none' | 'unknown'; number: null; url: null; checks: null };

/** For all the agents together. */
const DEADLINE_MS = 10_000;
const CONCURRENT_CALLS = 8;

const without = (state: 'none' | 'unknown'): PrView => ({ state, number: null, url: null, checks: null });

async function forgeOf(ctx: Context, cwd: string): Promise<Forge> {
  const remote = await findPushRemote({ cwd, env: ctx.env });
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
  const forges = new Map<string, Promise<Forge>>();
  const reasons = new Set<string>();
  const records = readAgents(ctx.paths);
  function timeLeft(): number {
    const left = deadline - Date.now();
    if (left <= 0) throw new MusterError('timeout', 'gh pr list gave no answer in time.');
    return left;
  }
  async function find({ id, repository, branch }: AgentJson): Promise<PullRequest | undefined> {
    const at = { cwd: repository, env: ctx.env };
    // The request that an agent was started on may come from a fork, where no search by branch finds it.
    const pull = records.find((record) => record.id === id && record.branch_name === branch)?.pull;
    if (pull) return readRequest(at, pull.url, timeLeft());
    const finding = forges.get(repository) ?? forgeOf(ctx, repository);
    forges.set(repository, finding);
    return findRequest(at, await finding, branch, timeLeft());
  }
  async function readState(agent: AgentJson): Promise<PrView> {
    try {
      const found = await find(agent);
      if (!found) return without('none');
      return { state: found.state, number: found.number, url: found.url, checks: found.checks };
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
  return joined;
}
