/**
 * git runs what a worktree's files choose: hooks, filters, and whatever a nested repository's config names. So in a
 * sandboxed worktree it runs inside the sandbox. Every call passes through `whereGitRuns`, which sees to that.
 */
import fs from 'node:fs';
import path from 'node:path';
import type { Env, Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { readPlainFile } from '../base/plain-file.ts';

/** The real admin folder of a sandboxed worktree has a file of this name. */
export const SANDBOXED_MARKER = 'muster-sandboxed';

/** The commands that read or write a worktree's files, or go by its attributes or hooks. */
const USES_FILES =
  /^(add|apply|checkout|checkout-index|commit|diff|diff-files|diff-index|hook|ls-files|merge|merge-tree|push|read-tree|reset|stash|status|update-index|write-tree)$/;

/** What these print is passed to git outside as an argument. */
const PRINTS_NAMES = /^(commit-tree|merge-base|rev-parse|symbolic-ref|write-tree)$/;

export function withoutHooks(env: Env): Env {
  const settings = "'core.hooksPath=/dev/null' 'core.fsmonitor=false'";
  return { ...env, GIT_CONFIG_PARAMETERS: `${env.GIT_CONFIG_PARAMETERS ?? ''} ${settings}`.trim() };
}

function sandboxedWorktreeAround(folder: string): string | undefined {
  const [, adminDir] = /^gitdir: (.*)/.exec(readPlainFile(path.join(folder, '.git')) ?? '') ?? [];
  if (adminDir && fs.existsSync(path.resolve(folder, adminDir, SANDBOXED_MARKER))) return folder;
  return folder === path.dirname(folder) ? undefined : sandboxedWorktreeAround(path.dirname(folder));
}

/** A caller can meet a sandboxed worktree without knowing, as when the user runs muster in one. */
function guarded(at: Place, command: string): Place {
  const folder = at.confine ? undefined : sandboxedWorktreeAround(at.cwd);
  if (folder === undefined) return at;
  if (!USES_FILES.test(command)) return { ...at, env: withoutHooks(at.env) };
  const reason = `${folder} is a sandboxed agent's worktree, so git ${command} can't run there outside the sandbox.`;
  throw new MusterError('failed', reason, {
    hint: "work from your own checkout and branch. To build on the agent's work, fork it or checkpoint it",
  });
}

/**
 * Gives `action` the place in which to start the git `command`, or a script of such. A private git folder is brought up
 * to date first, and what the command made is in the repository when this returns. `index` is an index file that it uses.
 */
export async function whereGitRuns<T>(
  at: Place,
  { command, index }: { command: string; index?: string | undefined },
  action: (place: Place) => Promise<T>,
): Promise<T> {
  const { privateGit } = at;
  if (!privateGit) return action(guarded(at, command));
  await privateGit.exchange();
  const result = await action({ ...at, confine: privateGit.confine(index && path.dirname(index)) });
  await privateGit.exchange();
  return result;
}

/** A filter can write to git's output, which must then not become an option for a git outside. */
export function refuseForgedNames(at: Place, command: string, output: string): void {
  if (!at.confine || !PRINTS_NAMES.test(command) || !/^\s*-/m.test(output)) return;
  throw new MusterError('failed', `git ${command} gave an impossible answer in the sandbox of ${at.cwd}.`);
}

/** Returns where muster finds the file that git, run in `at`, knows as `file`. */
export const onDisk = (at: Place, file: string) => at.privateGit?.locate(file) ?? file;

/** Returns where to ask for the repository's own refs and settings, which a sandbox has only copies of. */
export const sharedPlace = (at: Place) => at.privateGit?.repository ?? at;
