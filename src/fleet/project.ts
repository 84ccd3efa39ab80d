/** Finds the repository that the caller is in, and reads the config that applies there. */
import path from 'node:path';
import type { Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { realPathIfExists } from '../base/files.ts';
import type { Config } from '../config/load.ts';
import { findRepository } from '../git/repository.ts';
import type { Agent } from '../state/record.ts';
import { readAgents } from '../state/store.ts';
import type { Context } from './context.ts';
import type { GuardedKey } from './trust/settings.ts';
import { LAUNCH_KEYS } from './trust/uses.ts';

/** The repository that the caller is in. Its `cwd` is the top of the worktree that they are in. */
export type Project = Place & {
  gitDir: string;
  /** The user's own checkout, even when the caller is in an agent's worktree. */
  checkout: string;
  /** The repository's agents, oldest first. */
  agents: Agent[];
};

export async function findProject(ctx: Context): Promise<Project | undefined> {
  const repository = await findRepository(ctx);
  if (!repository) return undefined;
  const { gitDir, root } = repository;
  const agents = readAgents(ctx.paths).filter((agent) => agent.git_dir === gitDir);
  const checkout = agents.find((agent) => agent.worktree_path === root)?.checkout ?? root;
  // An agent may have the default branch checked out, but a caller in the bare repository is not in its worktree.
  return { cwd: repository.isBare ? checkout : root, env: ctx.env, gitDir, checkout, agents };
}

/** Finds the project with no call to git, but only at the top of a checkout that agents were started from. */
export function recallProject(ctx: Context): Project | undefined {
  const all = readAgents(ctx.paths);
  const gitDir = realPathIfExists(path.join(ctx.cwd, '.git'));
  const agents = all.filter((agent) => agent.git_dir === gitDir);
  const isKnown = gitDir !== undefined && agents.some(({ checkout }) => checkout === ctx.cwd);
  return isKnown ? { cwd: ctx.cwd, env: ctx.env, gitDir, checkout: ctx.cwd, agents } : undefined;
}

/** Like `findProject`, but throws outside a repository. */
export async function openProject(ctx: Context, hint = 'go to your project first'): Promise<Project> {
  const project = await findProject(ctx);
  if (project) return project;
  throw new MusterError('usage', `${ctx.cwd} is not in a git repository.`, { hint });
}

/** Throws in a bare repository whose default branch has no worktree. `need` says what takes one. */
export function requireFiles({ checkout, gitDir }: Project, need: string): void {
  if (checkout !== gitDir) return;
  throw new MusterError('usage', `This bare repository's default branch has no worktree, and ${need}.`, {
    hint: 'make one with git worktree add DIR BRANCH, or run muster in another worktree',
  });
}

async function readUserConfig(ctx: Context): Promise<Config> {
  const { loadConfig } = await import('../config/load.ts');
  return loadConfig({ userFile: ctx.paths.userConfig, warn: ctx.warn });
}

/**
 * The config for a use case that acts on it. If the project's settings are not trusted, this asks the user or
 * throws, so call it before anything is made or changed. `uses` narrows that to some of the settings.
 * With no `checkout`, it gives the user's config alone.
 */
export async function readConfig(
  ctx: Context,
  checkout?: string,
  file?: string,
  uses?: readonly GuardedKey[],
): Promise<Config> {
  if (checkout === undefined) return readUserConfig(ctx);
  return (await import('./trust/gate.ts')).passGate(ctx, { checkout, file }, uses);
}

/**
 * The config for a use case that must work whatever the project's file says. A setting that is not trusted is
 * as it was last trusted, or else absent, and there is a warning if it is one of `uses`.
 */
export async function readSafeConfig(
  ctx: Context,
  checkout: string | undefined,
  file?: string,
  uses: readonly GuardedKey[] = [],
): Promise<Config> {
  if (checkout === undefined) return readUserConfig(ctx);
  return (await import('./trust/gate.ts')).readTrusted(ctx, { checkout, file }, uses);
}

/**
 * The config for launching an agent, read with `readConfig` from the checkout or file that it was started
 * with.
 */
export function configOf(ctx: Context, agent: Agent): Promise<Config> {
  return readConfig(ctx, agent.checkout, agent.config_file, LAUNCH_KEYS);
}

/** An agent's config, read with `readSafeConfig` from the checkout or file that it was started with. */
export function safeConfigOf(ctx: Context, agent: Agent, uses?: readonly GuardedKey[]): Promise<Config> {
  return readSafeConfig(ctx, agent.checkout, agent.config_file, uses);
}

/** Wraps `read` so that a command which acts on many agents reads each config file only once. */
export function configReader(ctx: Context, read = configOf): (agent: Agent) => Promise<Config> {
  const configs = new Map<string, Promise<Config>>();
  return (agent) => {
    const key = agent.config_file ?? agent.checkout;
    const config = configs.get(key) ?? read(ctx, agent);
    configs.set(key, config);
    return config;
  };
}
