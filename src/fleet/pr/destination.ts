/** Chooses where `muster pr` pushes an agent's work, and which branch its pull request goes into. */
import { MusterError } from '../../base/error.ts';
import { shellWord } from '../../base/text/words.ts';
import { askGit } from '../../git/git.ts';
import { addressOfFork, findRemoteFor, homeOfRequest } from '../../git/pull-request.ts';
import { branchRef, isValidBranchName, shortRef } from '../../git/refs.ts';
import { findPushRemote, type Remote } from '../../git/remotes.ts';
import type { Agent, Pull } from '../../state/record.ts';
import { readOtherBranch } from '../agent/branch.ts';
import { repositoryOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { resolveTarget } from '../work/target-branch.ts';

export type Destination = {
  /** The remote for the repository that the request goes into. */
  remote: Remote;
  /** The branch to push and the one to merge it into, as the forge names them. */
  branch: string;
  into: string;
  /** Set if `branch` is in someone's fork, from which the pull request `request` comes. */
  fork?: { name: string; url: string; request: string } | undefined;
};

/** A branch's name on the remote, given a local branch or a remote-tracking one. */
function nameOn(remote: Remote, ref: string): string {
  const name = shortRef(ref.replace(/^refs\/remotes\/[^/]+\//, ''));
  return name.startsWith(`${remote.name}/`) ? name.slice(remote.name.length + 1) : name;
}

async function existingRequest(ctx: Context, agent: Agent, pull: Pull): Promise<Destination> {
  const home = homeOfRequest(pull.url);
  const remote = await findRemoteFor(repositoryOf(ctx, agent), home);
  if (!remote) {
    throw new MusterError('usage', `No remote is left for ${pull.url}, which ${agent.name} works on.`, {
      hint: `add it again: git remote add ${shellWord(pull.remote)} ${home}`,
    });
  }
  const { branch, into, fork: name, url: request } = pull;
  const fork = name === undefined ? undefined : { name, url: addressOfFork(remote, name), request };
  return { remote, branch, into, fork };
}

/** An agent that has switched to a branch which others build on must not put its work there without a review. */
async function refuseSharedBranch(ctx: Context, agent: Agent, { remote, branch, into }: Destination) {
  const head = ['symbolic-ref', '--quiet', `refs/remotes/${remote.name}/HEAD`];
  const shared = [into, agent.base_ref, await askGit(repositoryOf(ctx, agent), head)];
  if (!shared.some((ref) => ref !== undefined && nameOn(remote, ref) === branch)) return;
  throw new MusterError('usage', `${agent.name} is on ${branch}, where a push would skip the review.`, {
    outcome: 'nothing-pushed',
    hint: "in the agent's worktree: git switch -c NEW-BRANCH",
  });
}

/** By default the work goes into the agent's base, or else into the user's current branch. */
export async function chooseDestination(
  ctx: Context,
  agent: Agent,
  wantedInto: string | undefined,
): Promise<Destination> {
  const at = repositoryOf(ctx, agent);
  const switchedTo = await readOtherBranch(ctx, agent);
  if (agent.pull && switchedTo === undefined) return existingRequest(ctx, agent, agent.pull);
  const branch = switchedTo ?? agent.branch_name;
  // A branch that muster made has no settings of its own, so its base's apply.
  const remote = await findPushRemote(at, [branch, agent.base_ref && shortRef(agent.base_ref)]);
  if (!remote) {
    throw new MusterError('usage', 'There is no remote to push to.', {
      hint: 'add one called origin, or choose one: git config remote.pushDefault NAME',
    });
  }
  const base = agent.base_ref === branchRef(agent.branch_name) ? undefined : agent.base_ref;
  const into = nameOn(remote, wantedInto ?? base ?? (await resolveTarget(ctx, agent, undefined)).branch);
  if (switchedTo !== undefined) await refuseSharedBranch(ctx, agent, { remote, branch, into });
  if (into !== branch && (await isValidBranchName(at, into))) return { remote, branch, into };
  throw new MusterError('usage', `A pull request from ${branch} can't go into ${into}.`, {
    hint: 'name another branch with --into BRANCH',
  });
}
