/**
 * The steps of landing for a remote agent. The work lands on this machine, from a fetched snapshot. Only
 * checks, and merges that the agent resolves, run on its host.
 */

import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import { repositoryOf } from '../../fleet/agent/locations.ts';
import { closeMerge, openMerge } from '../../fleet/checkpoint/resolve-conflict.ts';
import { runChecks } from '../../fleet/checks/in-trial.ts';
import { resultSchema } from '../../fleet/checks/result.ts';
import type { Context, Hosts } from '../../fleet/context.ts';
import { adoptCommit } from '../../fleet/landing/commit-pending.ts';
import { warnOfLeftBehind } from '../../fleet/landing/warn-left-behind.ts';
import { defineStep, nothing } from '../../fleet/remote-steps.ts';
import { historyHead, lineageOf, readWork, type Work } from '../../fleet/work/read-work.ts';
import { findStrays, straySchema } from '../../fleet/work/stray-work.ts';
import { refOf, type Target, tipOf } from '../../fleet/work/target-branch.ts';
import { writeInternalCommit } from '../../git/commits.ts';
import { changedPaths } from '../../git/diff.ts';
import { filteredFiles } from '../../git/filters.ts';
import { git, splitNul } from '../../git/git.ts';
import { changeRefs, treeOf } from '../../git/refs.ts';
import { type Agent, objectId } from '../../state/record.ts';
import { withoutEditsTo } from '../../worktree/content/setup-output.ts';
import { isGone, unlessGone } from '../machines/machine.ts';
import { defineConfiguredStep } from './agent-step.ts';
import { withRemoteFiles, withRemoteWorktree } from './create-worktree.ts';
import { mirrorFor } from './mirror.ts';
import { describeLast, fetchSnapshot, keepSnapshot, lastKnown } from './snapshots.ts';

const adoptOnHost = defineStep({
  name: 'adopt',
  input: z.object({ parent: objectId, commit: objectId }),
  output: z.boolean(),
  run: async (ctx, agent, { parent, commit }) =>
    adoptCommit(ctx, agent, await readWork(ctx, agent), parent, commit),
});

const checkOnHost = defineConfiguredStep({
  name: 'check',
  input: z.object({
    checks: z.array(z.object({ name: z.string(), command: z.string(), timeoutMs: z.number().optional() })),
    commit: objectId,
  }),
  output: z.object({ results: z.array(resultSchema.extend({ cached: z.boolean() })), isFinal: z.boolean() }),
  run: (ctx, agent, { checks, commit }, config) =>
    runChecks(ctx, agent, { ...agent, config, copied: [] }, checks, commit),
});

const mergeOnHost = defineStep({
  name: 'merge',
  input: z.object({
    branch: z.string().regex(/^\S+$/),
    ref: z.string().regex(/^refs\/\S+$/),
    tip: objectId,
    /** The message for the pending work, with which the merge is opened. Without one, the merge is closed. */
    message: z.string().optional(),
  }),
  output: z.array(z.string()),
  async run(ctx, agent, { branch, ref, tip, message }) {
    const target = { ...repositoryOf(ctx, agent), branch, ref };
    await changeRefs(target, [{ ref, to: tip }], 'resolve');
    return message === undefined ? closeMerge(ctx, agent, target) : openMerge(ctx, agent, target, message);
  },
});

const warnOnHost = defineStep({
  name: 'vet',
  input: z.array(z.string()),
  output: nothing,
  run: async (ctx, agent, included) =>
    warnOfLeftBehind(ctx, agent, await readWork(ctx, agent, undefined, included)),
});

const findStraysOnHost = defineStep({
  name: 'strays',
  input: objectId.nullable(),
  output: z.array(straySchema),
  async run(ctx, agent, onto) {
    const work = await readWork(ctx, agent);
    return findStrays(ctx, agent, work, onto ?? work.base);
  },
});

export const LANDING_STEPS = [adoptOnHost, checkOnHost, mergeOnHost, findStraysOnHost, warnOnHost];

/**
 * Refuses work that writes a file which git filters, in any of its commits. A host runs no filter, so a file
 * that should be an LFS pointer or encrypted would land as it is.
 */
async function refuseFiltered({ name, host }: Agent, { repository, base, head, tree }: Work): Promise<void> {
  const log = [
    'log',
    '-z',
    '--format=',
    '--name-only',
    '--no-renames',
    '--no-show-signature',
    '--diff-filter=AMT',
    `${base}..${head}`,
    '--',
  ];
  const written = [
    ...splitNul(await git(repository, log)),
    ...(await changedPaths(repository, base, tree, 'AMT')),
  ];
  const files = await filteredFiles(repository, [...new Set(written)]);
  if (files.length === 0) return;
  throw new MusterError(
    'failed',
    `${name} wrote ${listed(files)} on ${host?.name}, where your git filter for that doesn't run.`,
    {
      outcome: 'nothing-changed',
      files,
      hint: `have ${name} take that out of its files and commits, and add it yourself`,
    },
  );
}

async function sendCommit(ctx: Context, agent: Agent, commit: string): Promise<void> {
  await (await mirrorFor(ctx, agent)).sendCommit(commit);
}

async function merge(
  ctx: Context,
  agent: Agent,
  target: Target,
  how: { isOpening: boolean; message?: string | undefined },
) {
  const tip = await tipOf(target);
  return withRemoteWorktree(ctx, agent, async () => {
    await sendCommit(ctx, agent, tip);
    return mergeOnHost(ctx, agent, { branch: target.branch, ref: refOf(target), tip, ...how });
  });
}

/**
 * The agents that each command has warned of being gone. A command reads an agent's work several times, and
 * warns once.
 */
const warned = new WeakMap<Context, Set<string>>();

export const landing = {
  async readWork(ctx, agent, onto, included = []) {
    const fetching = withRemoteFiles(ctx, agent, () => fetchSnapshot(ctx, agent, { included }));
    const { files, tree, unfinished, merging, fromSetup, moves } = await fetching.catch(async (error) => {
      if (!isGone(error)) throw error;
      const told = warned.get(ctx) ?? new Set();
      if (!told.has(agent.id))
        ctx.warn(`For ${agent.name}, ${error.noAnswer.reason}, and ${describeLast(ctx, agent)}.`);
      warned.set(ctx, told.add(agent.id));
      return lastKnown(ctx, agent);
    });
    const repository = repositoryOf(ctx, agent);
    const traced = await historyHead(repository, files.head, merging);
    const lineage = await lineageOf(ctx, agent, traced, async () => moves ?? [], onto);
    return {
      repository,
      base: lineage.base,
      lineage,
      head: files.head,
      tip: files.tip ?? files.head,
      // The host took setup's edits back to the base that it knows, which may be an older one.
      tree: await withoutEditsTo(repository, [lineage.base, tree], fromSetup ?? []),
      unfinished,
      fromSetup,
      included,
    };
  },

  /**
   * The target's commits are sent to the host only if it finds stray work, which the target may turn out to
   * hold.
   */
  async findStrays(ctx, agent, _, onto) {
    const suspects = await findStraysOnHost(ctx, agent, null).catch(unlessGone);
    if (!suspects?.length) return [];
    await sendCommit(ctx, agent, onto);
    return findStraysOnHost(ctx, agent, onto);
  },

  async warnOfLeftBehind(ctx, agent, work) {
    await refuseFiltered(agent, work);
    await warnOnHost(ctx, agent, [...(work.included ?? [])]).catch(unlessGone);
  },

  /**
   * This runs before the target branch moves, so if the connection is cut here, nothing lands and nothing is
   * lost.
   */
  async adoptCommit(ctx, agent, _, parent, commit) {
    try {
      await sendCommit(ctx, agent, commit);
      const isAdopted = await adoptOnHost(ctx, agent, { parent, commit });
      // Fetch at once: a pod that was lost now would otherwise come back from a snapshot without the commit.
      await fetchSnapshot(ctx, agent);
      return isAdopted;
    } catch (error) {
      if (!isGone(error)) throw error;
      // The worktree is gone, so the commit goes into the snapshot from which it will be created again.
      const last = await lastKnown(ctx, agent);
      if (last.files.head !== parent) return false;
      const repository = repositoryOf(ctx, agent);
      const rest = await writeInternalCommit(repository, {
        tree: await treeOf(repository, last.files.commit),
        parents: [...new Set([commit, last.files.commit])],
        message: `Snapshot of ${agent.name}`,
      });
      await keepSnapshot(ctx, agent, {
        ...last,
        files: { commit: rest, head: commit, tip: commit, branch: last.files.branch },
      });
      return true;
    }
  },

  runChecks: (ctx, agent, { config }, checks, commit) =>
    withRemoteWorktree(ctx, agent, async () => {
      await sendCommit(ctx, agent, commit);
      return checkOnHost(ctx, agent, { checks, commit }, config);
    }),

  openMerge: (ctx, agent, target, message) => merge(ctx, agent, target, { isOpening: true, message }),

  closeMerge: (ctx, agent, target) => merge(ctx, agent, target, { isOpening: false }),
} satisfies Partial<Hosts>;
