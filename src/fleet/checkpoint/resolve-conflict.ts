/** `--resolve`: merges the target into the agent's worktree, and has the agent resolve the conflicts there. */
import { MusterError } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import { tryGit } from '../../git/git.ts';
import { operationInProgress } from '../../git/worktrees.ts';
import type { Agent } from '../../state/record.ts';
import { commitWork, signingFor } from '../../worktree/commit.ts';
import { clearSetupOutput } from '../../worktree/content/setup-output.ts';
import { findWorktree, worktreeOf } from '../agent/locations.ts';
import { messagesFor } from '../commit-message/choose.ts';
import { defaultMessage } from '../commit-message/default-message.ts';
import type { Context } from '../context.ts';
import { ConflictError } from '../landing/can-land.ts';
import { commitPending } from '../landing/commit-pending.ts';
import {
  contentId,
  filesWithMarkers,
  readConflictRecord,
  writeConflictRecord,
} from '../landing/conflict-record.ts';
import { awaitTurns, SEND_BACK_TIMEOUT_MS, sendBack } from '../landing/send-back.ts';
import { withAgent } from '../recovery/lock-agents.ts';
import { perMachine } from '../remote-steps.ts';
import { hasSignals } from '../status/read-status.ts';
import { readWork } from '../work/read-work.ts';
import { refOf, type Target, tipAt, tipOf } from '../work/target-branch.ts';

async function isMerging(ctx: Context, agent: Agent): Promise<boolean> {
  const worktree = findWorktree(ctx, agent);
  return worktree !== undefined && (await operationInProgress(worktree, worktree.adminDir)) === 'merge';
}

/** Commits the agent's work and merges the target into its worktree, leaving the conflicts there. */
async function beginMerge(ctx: Context, agent: Agent, target: Target, message: string): Promise<void> {
  const worktree = worktreeOf(ctx, agent);
  if (!(await isMerging(ctx, agent))) {
    const tip = await tipOf(target);
    const work = await readWork(ctx, agent, tipAt(target, tip));
    await commitPending(work, message, await signingFor(worktree, ctx.attended));
    await clearSetupOutput(worktree, work.files?.survey.fromSetup ?? [], tip);
    const flags = [
      '--no-ff',
      '--no-commit',
      '--no-squash',
      '--no-autostash',
      '--no-verify-signatures',
      '--no-overwrite-ignore',
    ];
    const ran = await tryGit(worktree, ['merge', ...flags, refOf(target)]);
    if (ran.code !== 0 && !(await isMerging(ctx, agent))) {
      throw new MusterError('failed', `git couldn't merge ${target.branch} into ${agent.name}'s worktree.`, {
        output: ran.stderr,
      });
    }
  } else if (Object.keys(readConflictRecord(ctx, agent)).length > 0) return;

  const { files, tree } = await readWork(ctx, agent);
  const record = readConflictRecord(ctx, agent);
  for (const file of files?.survey.unmerged ?? []) record[file] = await contentId(worktree, tree, file);
  writeConflictRecord(ctx, agent, record);
}

/**
 * Lists the files that are still in conflict. A conflict with no markers, such as in a binary or a deleted file,
 * counts until the file is changed or staged.
 */
async function findUnresolved(ctx: Context, agent: Agent, target: Target): Promise<string[]> {
  const { files, tree } = await readWork(ctx, agent);
  const record = readConflictRecord(ctx, agent);
  const unresolved = new Set(await filesWithMarkers(target, await tipOf(target), tree, Object.keys(record)));
  for (const file of files?.survey.unmerged ?? []) {
    if (!(file in record) || record[file] === (await contentId(target, tree, file))) unresolved.add(file);
  }
  return [...unresolved];
}

/** Begins the merge, or takes up one that is open, and returns the files that are in conflict. */
async function openMergeHere(ctx: Context, agent: Agent, target: Target, message: string): Promise<string[]> {
  await beginMerge(ctx, agent, target, message);
  return findUnresolved(ctx, agent, target);
}

declare module '../context.ts' {
  interface Hosts {
    openMerge: typeof openMergeHere;
  }
}

export const openMerge = perMachine(openMergeHere, (hosts) => hosts.openMerge);

/** Like `openMerge`, with the message for the pending work chosen on the user's machine. It takes the agent's lock. */
export function prepareMerge(ctx: Context, agent: Agent, target: Target, given?: string): Promise<string[]> {
  return withAgent(ctx, agent, async (current) => {
    const work = await readWork(ctx, current);
    // A merge that is already open is not committed here, so no writer is asked about it.
    const message = given ?? (work.unfinished ? defaultMessage(ctx, current) : undefined);
    return openMerge(ctx, current, target, await messagesFor(ctx, current, work, { message }).pending());
  });
}

/** Returns the files that are still in conflict. If there are none, it commits the merge. */
async function closeMergeHere(ctx: Context, agent: Agent, target: Target): Promise<string[]> {
  const left = await findUnresolved(ctx, agent, target);
  const { files } = await readWork(ctx, agent);
  if (left.length > 0 || !files || !(await isMerging(ctx, agent))) return left;
  const signing = await signingFor(files.worktree, ctx.attended);
  await commitWork(files.worktree, files.survey, `Merge branch '${target.branch}'`, signing);
  return [];
}

declare module '../context.ts' {
  interface Hosts {
    closeMerge: typeof closeMergeHere;
  }
}

export const closeMerge = perMachine(closeMergeHere, (hosts) => hosts.closeMerge);

const bulleted = (files: readonly string[]) => files.slice(0, 200).map((file) => `- ${file}`);

export const markersRequest = (files: readonly string[]) =>
  [
    'These files of your work still hold conflict markers:',
    ...bulleted(files),
    'Resolve each so that the intent of both sides is kept, and remove every marker. You need not commit.',
  ].join('\n');

export const conflictRequest = (branch: string, files: readonly string[]) =>
  [
    `The branch ${branch} has been merged into your worktree, and these files have conflicts:`,
    ...bulleted(files),
    'Resolve each so that the intent of both sides is kept, and remove every conflict marker.',
    "For a file with no markers, choose a version and git add it, or git rm it. Don't abort the merge. You need not commit.",
  ].join('\n');

/** Asks the agent to remove conflict markers that it has left in its work, when no merge is open. */
export function askToRemoveMarkers(
  ctx: Context,
  agent: Agent,
  files: string[],
  timeoutMs: number | undefined,
): Promise<void> {
  ctx.progress(`Asking ${agent.name} to resolve ${listed(files, 3)}`);
  return sendBack(ctx, agent, markersRequest(files), timeoutMs);
}

type ResolveOptions = { message?: string | undefined; timeoutMs?: number | undefined };

/** Hands a conflict to the agent in its own worktree, and commits the merge once no conflict is left. */
export async function resolveConflict(
  ctx: Context,
  agent: Agent,
  target: Target,
  { message, timeoutMs = SEND_BACK_TIMEOUT_MS }: ResolveOptions,
): Promise<void> {
  const { name } = agent;
  // The agent's turn must end first, or its edits would get mixed up with the merge.
  if (hasSignals(agent)) await awaitTurns(ctx, [agent], timeoutMs);
  const open = await prepareMerge(ctx, agent, target, message);
  if (open.length > 0) {
    ctx.progress(`Asking ${name} to resolve ${listed(open, 3)}`);
    await sendBack(ctx, agent, conflictRequest(target.branch, open), timeoutMs);
  }

  await withAgent(ctx, agent, async (current) => {
    const left = await closeMerge(ctx, current, target);
    if (left.length === 0) return;
    throw new ConflictError(
      current,
      `${name} has not resolved ${listed(left)}. Nothing was landed, and the merge stays open in its worktree.`,
      left,
    );
  });
}
