/**
 * This folder is thin, typed access to git, with one file for each topic and no knowledge of agents. This file runs
 * the program. Every function takes a Place, `at`: the folder and the environment in which git runs.
 */
import type { Env, Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { type Ran, type RunOptions, run } from '../base/run.ts';
import { refuseForgedNames, whereGitRuns } from './confined.ts';

export type GitOptions = RunOptions & {
  env?: Env;
  config?: Record<string, string>;
  /** Use this index file instead of the worktree's own. */
  index?: string | undefined;
};

const commandOf = (args: readonly string[]) => args.find((arg) => !arg.startsWith('-')) ?? '';

/** Runs git and returns how it ended. A failing exit code is the caller's to judge. */
export async function tryGit(at: Place, args: readonly string[], options: GitOptions = {}): Promise<Ran> {
  const { config, index, env } = options;
  // With a private index, splitting is turned off: git would write the shared half among the worktree's own files.
  const settings = { ...config, ...(index && { 'core.splitIndex': 'false' }) };
  const flags = Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${value}`]);
  const variables = { GIT_TERMINAL_PROMPT: '0', GIT_INDEX_FILE: index, ...env };
  const command = commandOf(args);
  const ran = await whereGitRuns(at, { command, index }, (place) =>
    run({ ...place, env: { ...place.env, ...variables } }, 'git', [...flags, ...args], options),
  );
  refuseForgedNames(at, command, ran.stdout);
  return ran;
}

export function gitFailure(args: readonly string[], { stdout, stderr }: Ran): MusterError {
  return new MusterError('failed', `git ${commandOf(args)} failed.`, {
    output: stderr || stdout,
  });
}

/** Runs git and returns what it printed, without the last newline. Throws if it fails. */
export async function git(at: Place, args: readonly string[], options?: GitOptions): Promise<string> {
  const ran = await tryGit(at, args, options);
  if (ran.code !== 0) throw gitFailure(args, ran);
  return ran.stdout.endsWith('\n') ? ran.stdout.slice(0, -1) : ran.stdout;
}

/** Runs a command that says "no" by exiting with 1. Returns undefined for that, and throws on a real failure. */
export async function askGit(
  at: Place,
  args: readonly string[],
  options?: GitOptions,
): Promise<string | undefined> {
  const ran = await tryGit(at, args, options);
  if (ran.code > 1) throw gitFailure(args, ran);
  return ran.code === 0 ? ran.stdout.replace(/\n$/, '') : undefined;
}

export function splitNul(output: string): string[] {
  return output.split('\0').filter(Boolean);
}

export function splitLines(output: string): string[] {
  return output.split('\n').filter(Boolean);
}
