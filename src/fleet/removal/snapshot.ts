/** Saves an agent's work before the agent is removed. */

import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../../base/env.ts';
import { writeInternalCommit } from '../../git/commits.ts';
import { branchRef, isAncestor, resolveCommit } from '../../git/refs.ts';
import { findAdminDir } from '../../git/worktrees.ts';
import { requireComplete } from '../../sandbox/git/objects.ts';
import type { Saved } from '../../state/history.ts';
import type { Agent } from '../../state/record.ts';
import { addsOnlySetupOutput } from '../../worktree/content/setup-output.ts';
import { type Snapshot, takeSnapshot } from '../../worktree/snapshot.ts';
import { surveyWorktree } from '../../worktree/survey.ts';
import { exchangeWith } from '../agent/in-sandbox.ts';
import { repositoryOf } from '../agent/locations.ts';
import { findOwnWorktree, standInWorktree } from '../agent/own-worktree.ts';
import type { Context } from '../context.ts';
import { savedRef } from '../journal/snapshot-refs.ts';
import { perMachine } from '../remote-steps.ts';
import { lineageOf, readMoves } from '../work/read-work.ts';
import { saveSandboxed } from './damaged-sandbox.ts';
import { handBack } from './hand-back.ts';
import { failToKeep, keepRest } from './keep.ts';

/** Says whether `commit` has work that is not on the branch which the agent started from or last landed on. */
export async function isUnlanded(repository: Place, agent: Agent, commit: string): Promise<boolean> {
  const { landing, base_commit, base_ref } = agent;
  if (commit === base_commit && !landing) return false;
  // With nothing new since a checkpoint, what matters is whether the user has kept that checkpoint.
  const [wanted, ref] =
    commit === base_commit && landing ? [landing.commit, branchRef(landing.branch)] : [commit, base_ref];
  const tip = ref && ref !== branchRef(agent.branch_name) && (await resolveCommit(repository, ref));
  // The landed commit may no longer exist, because git gc collects one that the user reset away.
  return !tip || !(await resolveCommit(repository, wanted)) || !(await isAncestor(repository, wanted, tip));
}

/**
 * Saves the commits of a worktree whose folder is gone. git still has its HEAD, which may be off the agent's branch.
 */
async function snapshotCommits(
  repository: Place,
  agent: Agent,
  tip: string | undefined,
  message: string,
): Promise<Snapshot | undefined> {
  const adminDir = findAdminDir(agent.git_dir, agent.worktree_path);
  const head =
    (adminDir && (await resolveCommit(repository, `worktrees/${path.basename(adminDir)}/HEAD`))) ?? tip;
  if (!head) return undefined;
  if (!tip || head === tip) return { commit: head, head };
  return {
    commit: await writeInternalCommit(repository, { tree: `${head}^{tree}`, parents: [head, tip], message }),
    head,
  };
}

/**
 * Commits all that is left of an agent, or returns undefined if nothing is. The caller must create the returned
 * `ref`.
 */
export async function snapshotAgent(ctx: Context, agent: Agent): Promise<Saved | undefined> {
  if (!fs.existsSync(agent.git_dir)) return undefined;
  const repository = repositoryOf(ctx, agent);
  await exchangeWith(ctx, agent);
  const worktree = findOwnWorktree(ctx, agent);
  const survey = worktree && (await surveyWorktree(worktree));
  const isOnItsBranch = survey?.branch === agent.branch_name;
  const tip = isOnItsBranch ? survey.head : await resolveCommit(repository, branchRef(agent.branch_name));

  const message = `Snapshot of ${agent.name}`;
  const snapshot =
    worktree && survey
      ? await takeSnapshot(worktree, survey, tip ?? survey.head ?? agent.base_commit, message)
      : await snapshotCommits(repository, agent, tip, message);
  if (!snapshot) return undefined;
  if (worktree?.privateGit) await requireComplete(worktree.privateGit.repository, snapshot.commit, tip);

  // A kill deletes the reflog, which tells the agent's own commits from those that it took in. Tracing the lineage
  // copies those facts into the ledger. If that fails, the work is still saved.
  if (snapshot.head !== agent.base_commit)
    await lineageOf(ctx, agent, snapshot.head, () => readMoves(ctx, agent)).catch(() => undefined);
  const ref = savedRef(agent.name);
  const branch = survey ? survey.branch : agent.branch_name;
  // The snapshot holds what setup wrote, but that is no work to report as unlanded.
  const hasNoPendingWork =
    worktree &&
    survey &&
    isOnItsBranch &&
    (await addsOnlySetupOutput(worktree, survey, [snapshot.head, snapshot.commit]));
  const unlanded = await isUnlanded(repository, agent, hasNoPendingWork ? snapshot.head : snapshot.commit);
  return { ...snapshot, ref, tip, branch, unlanded };
}

type SaveResult = {
  saved: Saved | undefined;
  /** Whether a forced removal failed to fetch some of a remote agent's work, which must then stay on its host. */
  leavesWorkOnHost: boolean;
};

/** Saves an agent that is about to be removed: a snapshot, and a kept folder for the rest. */
async function saveAll(ctx: Context, agent: Agent, force: boolean): Promise<SaveResult> {
  const saved = await snapshotAgent(ctx, agent);
  const worktree = saved && (findOwnWorktree(ctx, agent) ?? standInWorktree(ctx, agent));
  if (saved && worktree && agent.keeps_worktree) await handBack(worktree, agent, saved);
  // An adopted worktree stays where it is, so nothing has to be moved out of it.
  if (!saved || !worktree || agent.keeps_worktree) return { saved, leavesWorkOnHost: false };
  const kept = await keepRest(ctx, agent, worktree, { snapshot: saved.commit }).catch((error) =>
    failToKeep(ctx, agent, error, force),
  );
  return { saved: { ...saved, kept }, leavesWorkOnHost: false };
}

const saveHere = (ctx: Context, agent: Agent, force: boolean) =>
  agent.sandbox ? saveSandboxed(ctx, agent, force, saveAll) : saveAll(ctx, agent, force);

declare module '../context.ts' {
  interface Hosts {
    save: typeof saveHere;
  }
}

export const saveAgent = perMachine(saveHere, (hosts) => hosts.save);
