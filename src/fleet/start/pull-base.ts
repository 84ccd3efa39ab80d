/** The base for `prompt --pr`: a local branch that has the pull request's commits, which count as the agent's work. */
import { MusterError } from '../../base/error.ts';
import { tryGit } from '../../git/git.ts';
import { findRemoteFor, homeOfRequest, type RequestView, viewRequest } from '../../git/pull-request.ts';
import {
  branchRef,
  isAncestor,
  isValidBranchName,
  mergeBases,
  resolveCommit,
  shortRef,
} from '../../git/refs.ts';
import { type Remote, withoutCredentials } from '../../git/remotes.ts';
import { listCheckouts } from '../../git/worktrees.ts';
import type { Context } from '../context.ts';
import type { Project } from '../project.ts';
import type { Base } from './base-commit.ts';

/** Fetches the request and the branch that it goes into, and returns where each now is. */
async function fetchRequest(ctx: Context, project: Project, remote: Remote, view: RequestView) {
  const { number, baseRefName, headRefName, isCrossRepository } = view;
  const tracking = (name: string) => `refs/remotes/${remote.name}/${name}`;
  const ref = tracking(baseRefName);
  // A fork's branch is fetched from the repository that the request goes into, which is all that the user may reach.
  const [source, copy] = isCrossRepository
    ? [`refs/pull/${number}/head`, tracking(`pull/${number}`)]
    : [branchRef(headRefName), tracking(headRefName)];
  ctx.progress(`Fetching pull request ${number} from ${remote.name}`);
  const refspecs = [`+${branchRef(baseRefName)}:${ref}`, `+${source}:${copy}`];
  const flags = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head'];
  const ran = await tryGit(project, ['fetch', ...flags, '--', remote.name, ...refspecs], {
    signal: ctx.signal,
  });
  const [onto, tip] =
    ran.code === 0 ? await Promise.all([ref, copy].map((each) => resolveCommit(project, each))) : [];
  if (onto && tip) return { ref, onto, tip };
  throw new MusterError('failed', `Fetching ${view.url} from ${remote.name} failed.`, {
    output: withoutCredentials(ran.stderr),
  });
}

/** Says how the local branch is to get the request's commits. It only ever moves forwards. */
async function planBranch(
  project: Project,
  branch: string,
  tip: string,
): Promise<Pick<Base, 'tip' | 'formerTip'>> {
  const user = (await listCheckouts(project)).find((checkout) => checkout.branch === branch);
  if (user) {
    const agent = project.agents.find(({ worktree_path }) => worktree_path === user.path);
    throw new MusterError('usage', `The pull request's branch ${branch} is checked out in ${user.path}.`, {
      hint: agent
        ? `${agent.name} is on it; for another attempt: muster fork ${agent.name}`
        : 'switch that checkout to another branch, or if it is a worktree: muster adopt PATH',
    });
  }
  const formerTip = await resolveCommit(project, branchRef(branch));
  if (formerTip && (await isAncestor(project, tip, formerTip))) return {};
  if (!formerTip || (await isAncestor(project, formerTip, tip))) return { tip, formerTip };
  throw new MusterError(
    'failed',
    `Your branch ${branch} and the pull request each have commits that the other lacks.`,
    {
      hint: `merge them, or move yours out of the way: git branch -m ${branch} NEW-NAME`,
    },
  );
}

/** The `OWNER/REPO` that has the request's branch, if that is not the repository that it goes into. */
function forkOf({ url, isCrossRepository, headRepository, headRepositoryOwner }: RequestView) {
  if (!isCrossRepository) return undefined;
  if (headRepository && headRepositoryOwner) return `${headRepositoryOwner.login}/${headRepository.name}`;
  throw new MusterError('failed', `${url} comes from a fork that has been deleted.`, {
    hint: 'check it out with gh pr checkout, and start from that branch with --base',
  });
}

export async function pullRequestBase(ctx: Context, project: Project, typed: string): Promise<Base> {
  const view = await viewRequest(project, typed);
  const { number, url, headRefName, baseRefName } = view;
  if (view.state !== 'OPEN')
    throw new MusterError('usage', `${url} is ${view.state.toLowerCase()}.`, {
      hint: 'give an open pull request',
    });
  const fork = forkOf(view);
  const remote = await findRemoteFor(project, homeOfRequest(url));
  if (!remote) {
    throw new MusterError('usage', `${url} is in a repository that is no remote of this one.`, {
      hint: `add it: git remote add upstream ${homeOfRequest(url)}`,
    });
  }
  for (const name of [headRefName, baseRefName])
    if (!(await isValidBranchName(project, name)))
      throw new MusterError('failed', `${url} names the branch "${name}", which git doesn't allow.`);

  const { ref, onto, tip } = await fetchRequest(ctx, project, remote, view);
  // A fork's branch is often called main, so it gets a name of its own here.
  const branch = fork ? `pr-${number}` : headRefName;
  const [commit = tip] = await mergeBases(project, tip, [onto]);
  if (fork) ctx.warn(`${url} comes from a fork, whose code setup, the checks and the agent will run as you.`);
  const pull = { url, remote: remote.name, branch: headRefName, into: baseRefName, fork };
  return { label: shortRef(ref), ref, commit, branch, pull, ...(await planBranch(project, branch, tip)) };
}
