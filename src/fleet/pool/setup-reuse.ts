/** The rules that decide whether a spare's setup is still good for the agent that takes it. */
import path from 'node:path';
import type { Place } from '../../base/env.ts';
import { lstatIfExists, readTail } from '../../base/files.ts';
import { MAX_TEXT_BYTES } from '../../base/limits.ts';
import { run } from '../../base/run.ts';
import { git, splitNul } from '../../git/git.ts';
import { adminDirAt } from '../../git/worktrees.ts';

/** The files that setup is assumed to read, unless the config lists `setupInputs`. */
const MANIFESTS =
  `package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-*.yaml bun.lock* .npmrc .yarnrc* .nvmrc
  requirements*.txt pyproject.toml setup.py setup.cfg Pipfile* *.lock go.mod go.sum Cargo.toml Gemfile *.gemspec composer.json
  pom.xml *.gradle *.gradle.kts mix.exs *.csproj Makefile .tool-versions .gitmodules *.prisma *.patch`.split(
    /\s+/,
  );

/** These tools keep something outside the worktree under a key made from its path. */
const KEYED_BY_PATH = /\b(poetry|pipenv|hatch|direnv|mise|compose|bazel)\b/;

const wordsIn = (commands: readonly string[]) =>
  commands.flatMap((command) => command.match(/[\w@+./-]+/g) ?? []).map((word) => path.normalize(word));

/** The commands, and the text of the scripts that they name. */
function sourceOf(worktree: string, commands: readonly string[]): string {
  const scripts = wordsIn(commands)
    .map((word) => path.join(worktree, word))
    .filter((file) => lstatIfExists(file)?.isFile());
  return [...commands, ...scripts.map((file) => readTail(file, MAX_TEXT_BYTES).text)].join('\n');
}

/** Whether the commands use an agent's name, prompt or ports. If they do, they can't be run in a spare. */
export function needsAgent(worktree: string, commands: readonly string[]): boolean {
  return /\$\{?PORT|\bMUSTER_(AGENT|PROMPT_FILE)\b|\benv(iron)?\W{1,3}PORT/.test(
    sourceOf(worktree, commands),
  );
}

/**
 * Whether setup reads any of the `changed` files. Its inputs are the configured `inputs` if there are any, and
 * otherwise the usual manifests and the paths that its commands name.
 */
export async function touchesInputs(
  changed: readonly string[],
  commands: readonly string[],
  inputs: readonly string[] | undefined,
): Promise<boolean> {
  const { default: picomatch } = await import('picomatch');
  const patterns = (inputs ?? [...MANIFESTS, ...wordsIn(commands).filter((word) => word !== '.')])
    .map((pattern) => pattern.replace(/^\.?\/|\/$/g, ''))
    .filter(Boolean);
  const globs = patterns.flatMap((pattern) => [`**/${pattern}`, `**/${pattern}/**`]);
  return globs.length > 0 && changed.some((file) => picomatch.isMatch(file, globs, { dot: true }));
}

/** Whether setup wrote the worktree's own path anywhere in it, as a Python virtualenv does. */
export async function storesItsPath(worktree: Place, commands: readonly string[]): Promise<boolean> {
  if (KEYED_BY_PATH.test(sourceOf(worktree.cwd, commands))) return true;
  // A submodule's repository names the folder that it is checked out in.
  if (lstatIfExists(path.join(adminDirAt(worktree.cwd), 'modules'))) return true;
  const name = path.basename(worktree.cwd);
  const made = splitNul(await git(worktree, ['ls-files', '-z', '--others', '--modified', '--directory'])).map(
    (entry) => `./${entry}`,
  );
  if (made.length === 0) return false;
  // With too many paths for one command line, or if the search fails, the safe answer is that the path is stored.
  if (made.length > 1000) return true;
  const [inFiles, inLinks] = await Promise.all([
    run(worktree, 'grep', ['-rqsF', '-D', 'skip', '--', name, ...made]),
    run(worktree, 'find', [...made, '-lname', `*${name}*`, '-print', '-quit']),
  ]);
  return inFiles.code !== 1 || inLinks.stdout !== '';
}
