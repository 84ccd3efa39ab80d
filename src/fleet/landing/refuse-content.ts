/** Refuses work for what it holds: secrets, junk and conflict markers. Landing and pushing share these rules. */
import path from 'node:path';
import * as z from 'zod';
import type { Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { listed, shellWord } from '../../base/text/words.ts';
import type { Commit } from '../../git/commits.ts';
import { treeOf } from '../../git/refs.ts';
import type { Agent } from '../../state/record.ts';
import { type Faults, findFaults, findFaultsInCommits } from '../../worktree/content/faults.ts';
import { withoutEditsTo } from '../../worktree/content/setup-output.ts';
import { describeUnwanted } from '../../worktree/content/unwanted.ts';
import { ownCommits } from '../../worktree/replay.ts';
import type { Pinned } from '../work/read-work.ts';

const includedPath = z
  .string()
  .transform((text) => path.posix.normalize(text).replace(/\/$/, ''))
  .refine((text) => !/^(\.?$|\/|\.\.(\/|$))|\0/.test(text), {
    error: 'Give --include a file or folder by its path from the top of the repository, such as config/.env.',
  });

/** The paths that the user lets through, whatever they hold. No tool that a model can call offers this input. */
export const includeInput = z.array(includedPath).default([]);

/** The flags with which the user would let `files` through. */
export const includeFlags = (files: readonly string[]) =>
  files.length > 3 ? '--include PATH' : files.map((file) => `--include ${shellWord(file)}`).join(' ');

/** The work holds what must not land. */
export class ContentError extends MusterError {}

/** Conflict markers that the agent has left, and could take out. */
export class MarkersError extends ContentError {
  constructor(
    { name }: Agent,
    readonly files: string[],
  ) {
    super('conflict', `${name} has left conflict markers in ${listed(files)}.`, {
      outcome: 'nothing-landed',
      files,
      hint: `let ${name} resolve them (muster checkpoint ${name} --resolve), or if they are meant, add ${includeFlags(files)}`,
    });
  }
}

/** Throws if there are secrets or junk. `remedy` tells the user how to take those files out of the work. */
function refuseUnwanted({ name }: Agent, { unwanted }: Faults, remedy: string): void {
  if (unwanted.length === 0) return;
  const files = unwanted.map((item) => item.path);
  throw new ContentError('failed', `${name} added ${describeUnwanted(unwanted)} to git.`, {
    outcome: 'nothing-landed',
    files,
    hint: `${remedy}; or if that is meant, add ${includeFlags(files)}`,
  });
}

/** Refuses the change between two trees if it adds what must not land. */
export async function refuseFaults(
  at: Place,
  agent: Agent,
  trees: [string, string],
  included: readonly string[],
): Promise<void> {
  const faults = await findFaults(at, trees, included);
  const remedy = `have ${agent.name} take that out (git rm -r --cached keeps a file on disk), and if it was committed, land with --squash`;
  refuseUnwanted(agent, faults, remedy);
  if (faults.marked.length > 0) throw new MarkersError(agent, faults.marked);
}

const SQUASH_REMEDY = 'only an earlier commit holds that, so land the work as one commit with --squash';

/** Refuses secrets and junk that any one of the agent's commits adds, since each would be in the target's history. */
export async function refuseFaultyHistory(
  at: Place,
  agent: Agent,
  { base, head, lineage }: Pinned,
  onto: string,
  included: readonly string[],
): Promise<void> {
  const commits = await ownCommits(at, { base, work: head }, onto, lineage.buried);
  // Merge commits are skipped, because a landing leaves them out.
  const landing = commits.filter(({ parents }) => parents.length === 1);
  refuseUnwanted(agent, await findFaultsInCommits(at, landing, included), SQUASH_REMEDY);
}

type Step = { commit: Commit; tree: string };

/** Takes what setup wrote out of each step of a rebase on `onto`, and drops the steps that held nothing else. */
export async function withoutSetupSteps(
  at: Place,
  steps: Step[],
  onto: string,
  fromSetup: readonly string[] = [],
): Promise<Step[]> {
  if (fromSetup.length === 0) return steps;
  const kept: Step[] = [];
  const start = await treeOf(at, onto);
  for (const step of steps) {
    const tree = await withoutEditsTo(at, [onto, step.tree], fromSetup);
    if (tree !== (kept.at(-1)?.tree ?? start)) kept.push({ ...step, tree });
  }
  return kept;
}

/** Refuses the steps of a rebase if one adds secrets or junk. Returns the files to which a step adds conflict markers. */
export async function refuseFaultySteps(
  at: Place,
  agent: Agent,
  steps: readonly Step[],
  onto: string,
  included: readonly string[],
): Promise<string[]> {
  // The last step is skipped, because the plan has already examined its tree.
  const commits = steps.slice(0, -1).map(({ tree }, n) => ({ tree, parents: [steps[n - 1]?.tree ?? onto] }));
  const faults = await findFaultsInCommits(at, commits, included);
  refuseUnwanted(agent, faults, SQUASH_REMEDY);
  return faults.marked;
}
