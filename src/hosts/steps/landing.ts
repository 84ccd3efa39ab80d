/** Landing happens here, on fetched snapshots. Only checks, and merges that the agent resolves, happen there. */

import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { listed } from '../../base/words.ts';
import { repositoryOf } from '../../fleet/agent/locations.ts';
import { closeMerge, openMerge } from '../../fleet/checkpoint/resolve-conflict.ts';
import { resultSchema, runChecks } from '../../fleet/checks/run-checks.ts';
import type { Context } from '../../fleet/context.ts';
import { adoptCommit } from '../../fleet/landing/commit-pending.ts';
import { vetWork } from '../../fleet/landing/warn-left-behind.ts';
import type { Elsewhere } from '../../fleet/remote-steps.ts';
import { lineageOf, readWork, type Work } from '../../fleet/work/read-work.ts';
import { findStrays, straySchema } from '../../fleet/work/stray-work.ts';
import { type Target, tipOf } from '../../fleet/work/target-branch.ts';
import { writeInternalCommit } from '../../git/commits.ts';
import { changedPaths } from '../../git/diff.ts';
import { filteredFiles } from '../../git/filters.ts';
import { git, splitNul } from '../../git/git.ts';
import { branchRef, changeRefs, treeOf } from '../../git/refs.ts';
import { type Agent, objectId } from '../../state/record.ts';
import { withoutEditsTo } from '../../worktree/content/setup-output.ts';
import { isGone, unlessGone } from '../machines/machine.ts';
import { reading, whenPlaced } from './create-worktree.ts';
import { mirrorFor } from './mirror.ts';
import { configuredStep, done, nothing, twinStep } from './remote-record.ts';
import { describeLast, fetchSnapshot, keepSnapshot, lastKnown } from './snapshots.ts';

const ADOPT = twinStep({
  name: 'adopt',
  input: z.object({ parent: objectId, commit: objectId }),
  output: z.boolean(),
  run: async (ctx, twin, { parent, commit }) =>
    adoptCommit(ctx, twin, await readWork(ctx, twin), parent, commit),
});

const CHECK = configuredStep({
  name: 'check',
  input: z.object({
    checks: z.array(z.object({ name: z.string(), command: z.string(), timeoutMs: z.number().optional() })),
    commit: objectId,
  }),
  output: z.object({ results: z.array(resultSchema.extend({ cached: z.boolean() })), isFinal: z.boolean() }),
  run: (ctx, twin, { checks, commit }, config) =>
    runChecks(ctx, twin, { ...twin, config, copied: [] }, checks, commit),
});

const MERGE = twinStep({
  name: 'merge',
  input: z.object({
    branch: z.string().regex(/^\S+$/),
    tip: objectId,
    isOpening: z.boolean(),
    message: z.string().optional(),
  }),
  output: z.array(z.string()),
  async run(ctx, twin, { branch, tip, isOpening, message }) {
    const target = { ...repositoryOf(ctx, twin), branch };
    await changeRefs(target, [{ ref: branchRef(branch), to: tip }], 'resolve');
    return isOpening ? openMerge(ctx, twin, target, message) : closeMerge(ctx, twin, target);
  },
});

const VET = twinStep({
  name: 'vet',
  input: z.array(z.string()),
  output: nothing,
  run: async (ctx, twin, included) =>
    done(vetWork(ctx, twin, await readWork(ctx, twin, undefined, included))),
});

const STRAYS = twinStep({
  name: 'strays',
  input: objectId.nullable(),
  output: z.array(straySchema),
  async run(ctx, twin, onto) {
    const work = await readWork(ctx, twin);
    return findStrays(ctx, twin, work, onto ?? work.base);
  },
});

export const LANDING_STEPS = [ADOPT, CHECK, MERGE, STRAYS, VET];

/** A host runs no filter, so what should be a pointer or encrypted would land as it is, in any commit. */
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
    `${name} wrote ${listed(files)} on ${host?.name}, where your git filter for that doesn't run. Nothing was changed.`,
    {
      files,
      hint: `have ${name} take that out of its files and commits, and add it yourself`,
    },
  );
}

async function give(ctx: Context, agent: Agent, commit: string): Promise<void> {
  await (await mirrorFor(ctx, agent)).give(commit);
}

async function merge(
  ctx: Context,
  agent: Agent,
  target: Target,
  how: { isOpening: boolean; message?: string | undefined },
) {
  const tip = await tipOf(target);
  return whenPlaced(ctx, agent, async () => {
    await give(ctx, agent, tip);
    return MERGE.ask(ctx, agent, { branch: target.branch, tip, ...how });
  });
}

/** One command reads an agent's work several times. */
const warned = new WeakMap<Context, Set<string>>();

export const landing = {
  async readWork(ctx, agent, onto, included = []) {
    const fetching = reading(ctx, agent, () => fetchSnapshot(ctx, agent, { included }));
    const { files, tree, unfinished, fromSetup, moves } = await fetching.catch(async (error) => {
      if (!isGone(error)) throw error;
      const told = warned.get(ctx) ?? new Set();
      if (!told.has(agent.id))
        ctx.warn(`For ${agent.name}, ${error.absence.reason}, and ${describeLast(ctx, agent)}.`);
      warned.set(ctx, told.add(agent.id));
      return lastKnown(ctx, agent);
    });
    const lineage = await lineageOf(ctx, agent, files.head, async () => moves ?? [], onto);
    const repository = repositoryOf(ctx, agent);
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

  /** The host is given the target only when that may clear something up. */
  async findStrays(ctx, agent, _, onto) {
    const suspects = await STRAYS.ask(ctx, agent, null).catch(unlessGone);
    if (!suspects?.length) return [];
    await give(ctx, agent, onto);
    return STRAYS.ask(ctx, agent, onto);
  },

  async vetWork(ctx, agent, work) {
    await refuseFiltered(agent, work);
    await VET.ask(ctx, agent, [...(work.included ?? [])]).catch(unlessGone);
  },

  /** Before the branch moves: if the connection is cut here, nothing lands and nothing is lost. */
  async adoptCommit(ctx, agent, _, parent, commit) {
    try {
      await give(ctx, agent, commit);
      const isAdopted = await ADOPT.ask(ctx, agent, { parent, commit });
      // Or a pod that went now would come back from before the commit.
      await fetchSnapshot(ctx, agent);
      return isAdopted;
    } catch (error) {
      if (!isGone(error)) throw error;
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
    whenPlaced(ctx, agent, async () => {
      await give(ctx, agent, commit);
      return CHECK.ask(ctx, agent, { checks, commit }, config);
    }),

  openMerge: (ctx, agent, target, message) => merge(ctx, agent, target, { isOpening: true, message }),

  closeMerge: (ctx, agent, target) => merge(ctx, agent, target, { isOpening: false }),
} satisfies Partial<Elsewhere>;
