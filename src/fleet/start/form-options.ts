/** The repositories and programs that the web page's form for starting agents offers. */
import path from 'node:path';
import { findExecutable } from '../../agents/program.ts';
import { BUILTIN } from '../../agents/programs/builtin.ts';
import { ADAPTERS } from '../../agents/programs/index.ts';
import { ignoring } from '../../base/error.ts';
import { listIfExists, lstatIfExists } from '../../base/files.ts';
import type { AgentCount } from '../../config/agents-spec.ts';
import { readAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import { findProject, openProject, readSafeConfig } from '../project.ts';
import { defaultAgents } from './default-program.ts';

const MAX_REPOSITORIES_IN_FOLDER = 200;

const isCheckout = (folder: string) =>
  ignoring(['EACCES', 'ENOTDIR', 'ELOOP'], () => lstatIfExists(path.join(folder, '.git'))) !== undefined;

/**
 * Lists each of `folders` that is in a repository, and the repositories directly inside the other folders. The
 * checkouts that have agents come last.
 */
export async function listRepositories(ctx: Context, folders: readonly string[]): Promise<string[]> {
  const found: string[] = [];
  for (const cwd of folders) {
    if (await findProject({ ...ctx, cwd })) found.push(cwd);
    else {
      const inside = listIfExists(cwd).map((name) => path.join(cwd, name));
      found.push(...inside.filter(isCheckout).sort().slice(0, MAX_REPOSITORIES_IN_FOLDER));
    }
  }
  return [...new Set([...found, ...readAgents(ctx.paths).map(({ checkout }) => checkout)])];
}

/** The programs that are configured or installed, each with how many of it start by default. */
export async function listPrograms(ctx: Context): Promise<AgentCount[]> {
  const config = await readSafeConfig(ctx, (await openProject(ctx)).checkout);
  const installed = ADAPTERS.map(({ name }) => name).filter(
    (name) => name === BUILTIN || findExecutable(ctx, name),
  );
  const counts = new Map<string, number>();
  for (const { program, count } of defaultAgents(ctx, config))
    counts.set(program, (counts.get(program) ?? 0) + count);
  const names = new Set([...counts.keys(), ...Object.keys(config.agents), ...installed]);
  return [...names].map((program) => ({ program, count: counts.get(program) ?? 0 }));
}
