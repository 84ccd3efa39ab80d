/** `muster adopt`, which starts an agent in a worktree that muster didn't make, and that stays the user's. */
import path from 'node:path';
import * as z from 'zod';
import type { Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { isInside, lstatIfExists, realPathIfExists } from '../../base/files.ts';
import { mergeBases, resolveCommit } from '../../git/refs.ts';
import { findRepository } from '../../git/repository.ts';
import { adminDirOf, branchAt, listCheckouts, operationInProgress } from '../../git/worktrees.ts';
import { readAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { readAllSpares } from '../pool/spare-records.ts';
import { findProject, openProject } from '../project.ts';
import { type Base, chooseBase } from './base-commit.ts';
import { planStart, startInput } from './plan.ts';
import { type Started, startPlanned } from './start.ts';

export const adoptInput = startInput
  .pick({ prompt: true, agents: true, model: true, name: true, base: true, config: true, sandbox: true })
  .extend({ path: z.string().min(1) });

type Adoptee = Place & { gitDir: string; adminDir: string };

async function findAdoptee(ctx: Context, typed: string): Promise<Adoptee> {
  const refuse = (reason: string, hint = 'list the worktrees: git worktree list') =>
    new MusterError('usage', reason, { hint });
  const given = realPathIfExists(path.resolve(ctx.cwd, typed));
  if (!given || !lstatIfExists(given)?.isDirectory()) throw refuse(`There is no folder ${typed}.`);
  const repository = await findRepository({ cwd: given, env: ctx.env });
  if (!repository) throw refuse(`${given} is not in a git repository.`);
  if (repository.isBare) throw refuse(`${given} is a bare repository, and not one of its worktrees.`);
  const { gitDir, root } = repository;
  const adminDir = adminDirOf(gitDir, root);
  if (!adminDir) {
    throw refuse(
      `${root} is a repository's main checkout, and not a worktree that git worktree add made.`,
      'to start from its files as they are: muster prompt --dirty',
    );
  }
  const agents = readAgents(ctx.paths);
  const owner = agents.find((agent) => agent.worktree_path === root);
  if (owner) throw refuse(`${root} is already ${owner.name}'s worktree.`, `see: muster attach ${owner.name}`);
  const holder = agents.find((agent) => !agent.keeps_worktree && isInside(agent.worktree_path, root));
  if (holder) {
    throw refuse(
      `${root} is inside ${holder.name}'s worktree, and would be removed with it.`,
      'move it out first, with git worktree move',
    );
  }
  // In an agent's worktree, commands act on that agent's checkout, so this one's work would land on another branch.
  const dependant = agents.find((agent) => agent.checkout === root);
  if (dependant) {
    throw refuse(
      `${dependant.name} was started from ${root}, and its work is to land there.`,
      `land that first, from there: muster checkpoint ${dependant.name} --kill`,
    );
  }
  if (readAllSpares(ctx).some(({ folder }) => folder === root))
    throw refuse(`${root} is a spare of muster's warm pool.`, 'start an agent with: muster prompt');
  return { cwd: root, env: ctx.env, gitDir, adminDir };
}

/** The checkout that the agent is to belong to: the caller's, unless that is the adoptee or in another repository. */
async function chooseCheckout(ctx: Context, adoptee: Adoptee): Promise<Context> {
  const here = await findProject(ctx);
  if (here?.gitDir === adoptee.gitDir && here.checkout !== adoptee.cwd) return ctx;
  const taken = new Set([adoptee.cwd, ...readAgents(ctx.paths).map((agent) => agent.worktree_path)]);
  const other = (await listCheckouts(adoptee)).find(
    (each) => !taken.has(each.path) && lstatIfExists(each.path),
  );
  return { ...ctx, cwd: other?.path ?? adoptee.gitDir };
}

/** All that the worktree has beyond its fork from the base counts as the agent's work. */
async function baseFor(ctx: Context, adoptee: Adoptee, revision: string | undefined): Promise<Base> {
  const base = await chooseBase(ctx, await openProject(ctx), { base: revision });
  const head = await resolveCommit(adoptee, 'HEAD');
  const [fork] = head ? await mergeBases(adoptee, head, [base.commit]) : [];
  if (fork) return { ...base, commit: fork, branch: await branchAt(adoptee), folder: adoptee.cwd };
  throw new MusterError('usage', `${adoptee.cwd} shares no commit with ${base.label}.`, {
    hint: 'name the branch that its work is for, with --base BRANCH',
  });
}

export async function adoptWorktree(outer: Context, input: z.input<typeof adoptInput>): Promise<Started> {
  const { path: typed, config, ...options } = parseInput(adoptInput, input);
  const adoptee = await findAdoptee(outer, typed);
  const ctx = await chooseCheckout(outer, adoptee);
  const request = {
    ...options,
    noPrompt: options.prompt === '',
    config: config && path.resolve(outer.cwd, config),
  };
  const base = await baseFor(ctx, adoptee, options.base);
  const plan = await planStart(ctx, parseInput(startInput, request), { base });
  const operation = plan.sandbox && (await operationInProgress(adoptee, adoptee.adminDir));
  if (operation) {
    throw new MusterError(
      'usage',
      `${adoptee.cwd} is in the middle of a ${operation}, which can't move into a sandbox.`,
      {
        hint: `finish or abort the ${operation}, or adopt it with --no-sandbox`,
      },
    );
  }
  return startPlanned(ctx, { ...plan, copied: [] });
}
