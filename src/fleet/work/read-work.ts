/**
 * This folder says what an agent's work is: the change, committed or not, that it could land on a target branch.
 * This file reads that change as git objects, and measures its size for `ls`.
 */
import path from 'node:path';
import type { Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { DAY_MS } from '../../base/text/duration.ts';
import { writeInternalCommit } from '../../git/commits.ts';
import { type ReflogEntry, readReflog } from '../../git/reflog.ts';
import { branchRef, resolveCommit, treeOf } from '../../git/refs.ts';
import { stampFiles, usualSettingsFiles } from '../../git/settings-files.ts';
import { branchAt, mergeHeads, operationInProgress } from '../../git/worktrees.ts';
import { type Agent, hasFiles, objectId } from '../../state/record.ts';
import { withSetupOutput } from '../../worktree/content/setup-output.ts';
import type { LinkVerdict } from '../../worktree/content/stand-in-links.ts';
import type { Extent } from '../../worktree/measure.ts';
import { measureWork, writeWorkTree } from '../../worktree/measure.ts';
import { remembered } from '../../worktree/remembered.ts';
import { isDirty, type Survey, surveyWorktree } from '../../worktree/survey.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { exchangeWith } from '../agent/in-sandbox.ts';
import { findWorktree, repositoryOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { perMachine } from '../remote-steps.ts';
import type { Tip } from './lineage/fate.ts';
import { type Lineage, plainLineage, traceLineage } from './lineage/lineage.ts';
import { readStanding, type Standing } from './standing.ts';

/** Returns the commit that the agent's base branch is at, or undefined if it has no such branch apart from its own. */
export async function baseTipOf(
  at: Place,
  agent: Agent,
  resolve = resolveCommit,
): Promise<string | undefined> {
  const ref = agent.base_ref;
  return ref && ref !== branchRef(agent.branch_name) ? resolve(at, ref) : undefined;
}

async function baseBranchOf(at: Place, agent: Agent, tipOf = baseTipOf): Promise<Tip | undefined> {
  const commit = await tipOf(at, agent);
  return commit === undefined ? undefined : { ref: agent.base_ref, commit };
}

/** Whether the agent has made no commit, taken in none and landed none, so that its history needs no tracing. */
const isUntouched = (agent: Agent, head: string) => head === agent.base_commit && !agent.landing;

/**
 * Returns the commit whose history the agent's files come from. In an open merge they hold the changes of `merging`
 * too, so this is a stand-in for the commit that will end the merge.
 */
export async function historyHead(at: Place, head: string, merging: readonly string[] = []): Promise<string> {
  if (merging.length === 0) return head;
  return writeInternalCommit(at, {
    tree: `${head}^{tree}`,
    parents: [head, ...merging],
    message: 'Open merge',
  });
}

/** Works out which of the commits up to `head` are the agent's work. `moves` gives the reflog of its HEAD. */
export async function lineageOf(
  ctx: Context,
  agent: Agent,
  head: string,
  moves: () => Promise<readonly ReflogEntry[]>,
  onto?: Tip,
): Promise<Lineage> {
  if (isUntouched(agent, head) && (onto?.commit ?? head) === head) return plainLineage(head);
  const at = repositoryOf(ctx, agent);
  const [base, reflog] = await Promise.all([baseBranchOf(at, agent), moves()]);
  return traceLineage(at, ctx.paths, { agent, head, moves: reflog, base, onto });
}

/** The reflog of a local agent's HEAD, or of its branch if its worktree is gone. */
export function readMoves(ctx: Context, agent: Agent): Promise<ReflogEntry[]> {
  const worktree = findWorktree(ctx, agent);
  return worktree
    ? readReflog(worktree, 'HEAD')
    : readReflog(repositoryOf(ctx, agent), branchRef(agent.branch_name));
}

/** An agent's work as it stands: the change from `base` to `tree`. */
export type Work = {
  repository: Place;
  base: string;
  head: string;
  /** The tracing of the agent's history from which `base` came. */
  lineage: Lineage;
  /** The commit that the agent's branch is at. It is set only for an agent on a host. */
  tip?: string;
  tree: string;
  /** The git operation, such as a merge, that the agent's worktree is in the middle of. */
  unfinished?: string | undefined;
  /** The paths that hold what setup wrote. `tree` has them as `base` does, but commits may not. */
  fromSetup?: string[] | undefined;
  /** The paths that the user wants in `tree`, whatever they hold. */
  included?: readonly string[];
  /** Set if this is only the part that `checkpoint --only` chose. */
  isPart?: true;
  /** The worktree and its state. This is absent when the worktree is gone or on another machine. */
  files?: { worktree: Worktree; survey: Survey };
};

/** An agent's work as it was when it was judged or approved, kept so that exactly this can land later. */
export type Pinned = Pick<Work, 'base' | 'head' | 'lineage' | 'tree' | 'unfinished' | 'fromSetup'>;

async function readWorkHere(
  ctx: Context,
  agent: Agent,
  onto?: Tip,
  included: readonly string[] = [],
): Promise<Work> {
  const repository = repositoryOf(ctx, agent);
  const found = hasFiles(agent) ? findWorktree(ctx, agent) : undefined;
  const worktree = found && { ...found, included };
  const files = worktree && { worktree, survey: await surveyWorktree(worktree) };
  if (!found && hasFiles(agent)) await exchangeWith(ctx, agent);
  const hasBegun = hasFiles(agent) || agent.phase === 'removing';
  const head =
    files?.survey.head ??
    (hasBegun ? await resolveCommit(repository, branchRef(agent.branch_name)) : agent.base_commit);
  if (!head) {
    throw new MusterError('failed', `${agent.name}'s branch ${agent.branch_name} is gone.`, {
      hint: 'see what can be repaired: muster doctor',
    });
  }
  const traced = await historyHead(repository, head, worktree && mergeHeads(worktree.adminDir));
  const lineage = await lineageOf(ctx, agent, traced, () => readMoves(ctx, agent), onto);
  const { base } = lineage;
  if (!files) return { repository, base, head, lineage, tree: await treeOf(repository, head) };
  const operation = await operationInProgress(files.worktree, files.worktree.adminDir);
  // In an open merge, a file that equals what setup wrote may have come from the other side.
  const survey = operation ? files.survey : await withSetupOutput(files.worktree, files.survey, base);
  return {
    repository,
    base,
    head,
    lineage,
    tree: await writeWorkTree(files.worktree, survey),
    unfinished: operation ?? (survey.unmerged.length > 0 ? 'merge' : undefined),
    fromSetup: survey.fromSetup.map((edit) => edit.path),
    included,
    files: { ...files, survey },
  };
}

declare module '../context.ts' {
  interface Hosts {
    readWork: typeof readWorkHere;
  }
}

export const readWork = perMachine(readWorkHere, (hosts) => hosts.readWork);

/** Returns a `baseTipOf` that asks git once for each branch. It suits one pass over many agents. */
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
  /** The branch that a local agent is on, if that is not the one in its record. */
  otherBranch?: string | undefined;
  /** Whether the work is too large to be stored in git merely to show it. */
  isBulky: boolean;
  /** A token that changes whenever the work may have changed. */
  version: string;
  standing: Standing;
  /** The links for which the user's checkout decided whether they are work. */
  links?: readonly LinkVerdict[];
  tree(): Promise<string>;
};

const BULKY = { bytes: 32 * 1024 * 1024, files: 2000 };

/** git's config and attributes decide how the same files are counted and stored, so they join the fingerprint. */
async function surveyUnderSettings(worktree: Worktree, gitDir: string): Promise<Survey> {
  const settings = stampFiles(usualSettingsFiles(worktree, gitDir));
  const survey = await surveyWorktree(worktree);
  return { ...survey, fingerprint: survey.fingerprint && `${survey.fingerprint} ${settings}` };
}

/** Measures a local agent's work. `onto` is where the work may land, if that is not the agent's base branch. */
export async function measureAgent(
  ctx: Context,
  worktree: Worktree,
  agent: Agent,
  tipOf = baseTipOf,
  onto?: Tip,
): Promise<Measured> {
  await worktree.privateGit?.exchange();
  const shared = worktree.privateGit ? repositoryOf(ctx, agent) : worktree;
  const [survey, branch, unfinished] = await Promise.all([
    surveyUnderSettings(worktree, agent.git_dir),
    baseBranchOf(shared, agent, tipOf),
    operationInProgress(worktree, worktree.adminDir),
  ]);
  const head = survey.head ?? agent.base_commit;
  const merging = mergeHeads(worktree.adminDir);
  // An object id is remembered for a day at most, since no ref protects these objects from git gc.
  const rememberId = (name: string, key: string | undefined, compute: () => Promise<string>) =>
    remembered(
      path.join(worktree.scratchDir, `${name}.json`),
      key && `${key} ${Math.floor(Date.now() / DAY_MS)}`,
      objectId,
      compute,
    );

  let base = head;
  if (!isUntouched(agent, head) || merging.length > 0) {
    const key = [
      head,
      ...merging,
      agent.base_commit,
      agent.landing?.commit,
      branch?.commit,
      onto?.ref,
      onto?.commit,
    ];
    base = await rememberId('base', key.join(' '), async () => {
      const [traced, moves] = await Promise.all([
        historyHead(shared, head, merging),
        readReflog(worktree, 'HEAD'),
      ]);
      const subject = { agent, head: traced, moves, base: branch, onto };
      return (await traceLineage(shared, ctx.paths, subject)).base;
    });
  }
  const current = survey.branch ?? (await branchAt(worktree));
  const extent = await measureWork(worktree, survey, base);
  const subject = {
    head,
    tip: branch?.commit,
    base,
    paths: extent.paths,
    unfinished,
    isCommitted: !isDirty(survey),
  };
  return {
    ...extent,
    agent,
    base,
    otherBranch: current === agent.branch_name ? undefined : current,
    standing: await readStanding(ctx, shared, agent, subject),
    links: survey.links,
    isBulky: survey.bytes > BULKY.bytes || survey.untracked.length > BULKY.files,
    version: `${base} ${survey.fingerprint ?? Date.now()}`,
    tree: () =>
      rememberId('tree', survey.fingerprint && `${base} ${survey.fingerprint}`, async () =>
        writeWorkTree(worktree, await withSetupOutput(worktree, survey, base)),
      ),
  };
}
