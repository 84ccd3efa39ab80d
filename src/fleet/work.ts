import path from 'node:path';
import { DAY_MS } from '../base/duration.ts';
import type { Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { writeInternalCommit } from '../git/commits.ts';
import { mergeCommits } from '../git/merge.ts';
import { branchRef, mergeBases, resolveCommit, treeOf } from '../git/refs.ts';
import { operationInProgress } from '../git/worktrees.ts';
import { type Agent, hasFiles, objectId } from '../state/record.ts';
import { withSetupOutput } from '../worktree/content/setup-output.ts';
import type { Extent } from '../worktree/measure.ts';
import { measureWork, writeWorkTree } from '../worktree/measure.ts';
import { remembered } from '../worktree/remembered.ts';
import { type Survey, surveyWorktree } from '../worktree/survey.ts';
import type { Worktree } from '../worktree/worktree.ts';
import type { Context } from './context.ts';
import { routed } from './elsewhere.ts';
import { findWorktree, repositoryOf } from './places.ts';

/**
 * The commit that an agent's own work starts after. That is the recorded base, unless the agent has since
 * merged or rebased onto later commits of `others`, which are not its work.
 */
export async function baseOf(
  at: Place,
  agent: Agent,
  head: string,
  others: (string | undefined)[],
): Promise<string> {
  if (head === agent.base_commit) return head;
  const known = [agent.base_commit, ...others.filter((commit) => commit !== undefined)];
  const [newest = agent.base_commit, second] = await mergeBases(at, head, known);
  if (!second) return newest;
  // It has both its recorded base and later commits beside that. As git does, take their merge.
  const { tree, conflicts } = await mergeCommits(at, newest, second);
  return conflicts.length > 0
    ? newest
    : writeInternalCommit(at, { tree, parents: [newest, second], message: 'base' });
}

export async function baseTipOf(at: Place, agent: Agent): Promise<string | undefined> {
  const ref = agent.base_ref;
  return ref && ref !== branchRef(agent.branch_name) ? resolveCommit(at, ref) : undefined;
}

/** `baseOf`, given the agent's base branch and a commit that the work may land on. */
export async function startOf(
  at: Place,
  agent: Agent,
  head: string,
  onto: string | undefined,
): Promise<string> {
  return baseOf(at, agent, head, [head === agent.base_commit ? undefined : await baseTipOf(at, agent), onto]);
}

/** An agent's work as it stands: the change from `base` to `tree`. */
export type Work = {
  repository: Place;
  base: string;
  head: string;
  /** Where its branch is, if that is on another machine. */
  tip?: string;
  tree: string;
  /** The git operation that it is in the middle of. */
  unfinished?: string | undefined;
  /** The paths that hold what setup wrote. `tree` has them as `base` does, but commits may not. */
  fromSetup?: string[] | undefined;
  /** Absent when the worktree is gone or on another machine. */
  files?: { worktree: Worktree; survey: Survey };
};

/** The state of an agent's work that was judged. */
export type Pinned = Pick<Work, 'base' | 'head' | 'tree' | 'unfinished' | 'fromSetup'>;

async function readWorkHere(
  ctx: Context,
  agent: Agent,
  onto?: string,
  included: readonly string[] = [],
): Promise<Work> {
  const repository = repositoryOf(ctx, agent);
  const found = hasFiles(agent) ? findWorktree(ctx, agent) : undefined;
  const worktree = found && { ...found, included };
  const files = worktree && { worktree, survey: await surveyWorktree(worktree) };
  const hasBegun = hasFiles(agent) || agent.phase === 'removing';
  const head =
    files?.survey.head ??
    (hasBegun ? await resolveCommit(repository, branchRef(agent.branch_name)) : agent.base_commit);
  if (!head) {
    throw new MusterError('failed', `${agent.name}'s branch ${agent.branch_name} is gone.`, {
      hint: 'see what can be repaired: muster doctor',
    });
  }
  const base = await startOf(repository, agent, head, onto);
  if (!files) return { repository, base, head, tree: await treeOf(repository, head) };
  const operation = await operationInProgress(files.worktree, files.worktree.adminDir);
  const survey = await withSetupOutput(files.worktree, files.survey, base);
  return {
    repository,
    base,
    head,
    tree: await writeWorkTree(files.worktree, survey),
    unfinished: operation ?? (survey.unmerged.length > 0 ? 'merge' : undefined),
    fromSetup: survey.fromSetup.map((edit) => edit.path),
    files: { ...files, survey },
  };
}

export const readWork = routed('readWork', readWorkHere);

/** `baseTipOf` for one look at many agents, which mostly share a base branch. */
export function sharedTips(): typeof baseTipOf {
  const tips = new Map<string, ReturnType<typeof baseTipOf>>();
  return (at, agent) => {
    const key = `${agent.git_dir} ${agent.base_ref} ${agent.base_ref === branchRef(agent.branch_name)}`;
    const tip = tips.get(key) ?? baseTipOf(at, agent);
    tips.set(key, tip);
    return tip;
  };
}

export type Measured = Extent & {
  agent: Agent;
  base: string;
  /** Too much to store in git for a mere look. */
  isBulky: boolean;
  /** Differs whenever the work may. */
  version: string;
  tree(): Promise<string>;
};

const BULKY = { bytes: 32 * 1024 * 1024, files: 2000 };

export async function measureAgent(worktree: Worktree, agent: Agent, tipOf = baseTipOf): Promise<Measured> {
  const survey = await surveyWorktree(worktree);
  const head = survey.head ?? agent.base_commit;
  // For a day at most, since no ref protects these objects from git gc.
  const rememberId = (name: string, key: string | undefined, compute: () => Promise<string>) =>
    remembered(
      path.join(worktree.scratchDir, `${name}.json`),
      key && `${key} ${Math.floor(Date.now() / DAY_MS)}`,
      objectId,
      compute,
    );

  let base = head;
  if (head !== agent.base_commit) {
    const tip = await tipOf(worktree, agent);
    base = await rememberId('base', `${head} ${agent.base_commit} ${tip}`, () =>
      baseOf(worktree, agent, head, [tip]),
    );
  }
  return {
    ...(await measureWork(worktree, survey, base)),
    agent,
    base,
    isBulky: survey.bytes > BULKY.bytes || survey.untracked.length > BULKY.files,
    version: `${base} ${survey.fingerprint ?? Date.now()}`,
    tree: () =>
      rememberId('tree', survey.fingerprint && `${base} ${survey.fingerprint}`, async () =>
        writeWorkTree(worktree, await withSetupOutput(worktree, survey, base)),
      ),
  };
}
