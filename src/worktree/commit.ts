/** Committing in a worktree as the user's own `git commit` would, with the repository's hooks and signing. */
import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { lstatIfExists, makePrivateDir, uniqueId } from '../base/files.ts';
import { readPlainFile } from '../base/plain-file.ts';
import type { Ran } from '../base/run.ts';
import { type Signing, writeCommit } from '../git/commits.ts';
import { askGit, tryGit } from '../git/git.ts';
import { readSetting } from '../git/repository.ts';
import { COMMIT_HOOKS, type HookPlace, hookSettings, installedHooks } from './hooks.ts';
import { type Survey, stageWork } from './survey.ts';
import { handoverDir, type Worktree } from './worktree.ts';

/** A signer gets longer when a person is at the terminal, who may be typing a passphrase or finding a key. */
const SIGNING_TIMEOUT_MS = { attended: 120_000, unattended: 15_000 };
const HOOKS_TIMEOUT_MS = 30 * 60_000;
const LACKS_PROGRAM = /: (command )?not found$|Cannot find (module|package)/m;
const SETUP_HINT =
  'the work is kept. The hook seems to lack a program, as a worktree has no ignored files such as node_modules: provide them with setup: or copy: in muster.yaml, or install them there';

export class MessageError extends MusterError {
  constructor(output: string) {
    super('failed', "The repository's commit-msg hook refused the message.", {
      outcome: 'nothing-landed',
      output,
      hint: LACKS_PROGRAM.test(output)
        ? SETUP_HINT
        : 'the work is kept; give a message that the hook accepts with -m "…" or --edit, or have one written by setting commitMessage: in muster.yaml',
    });
  }
}

export async function signingFor(at: Place, attended: boolean): Promise<Signing> {
  if ((await readSetting(at, 'commit.gpgSign', 'bool')) !== 'true') return undefined;
  return { timeoutMs: attended ? SIGNING_TIMEOUT_MS.attended : SIGNING_TIMEOUT_MS.unattended };
}

/** Commits all the work in the worktree as `git commit` does, hooks and signing included. */
export async function commitWork(
  worktree: Worktree,
  survey: Survey,
  message: string,
  signing: Signing,
): Promise<void> {
  // Hooks may rightly take minutes, so a throwaway commit first tests the signer under its own shorter time limit.
  // A sandbox has no key, so a commit made there is signed only as it lands.
  if (signing && !worktree.confine)
    await writeCommit(worktree, { tree: 'HEAD^{tree}', parents: [], message }, signing);
  await stageWork(worktree, survey, undefined);
  const isEmpty = (await askGit(worktree, ['diff-index', '--cached', '--quiet', 'HEAD', '--'])) !== undefined;
  if (isEmpty && !fs.existsSync(path.join(worktree.adminDir, 'MERGE_HEAD'))) return;
  const draftWrittenAt = () => lstatIfExists(path.join(worktree.adminDir, 'COMMIT_EDITMSG'))?.mtimeMs;
  const earlierDraft = draftWrittenAt();
  // With commit.verbose, git would cut the message at a scissors line, whatever the cleanup.
  const flags = ['--quiet', '--cleanup=whitespace', '--no-verbose', '--file=-'];
  const ran = await tryGit(worktree, ['commit', ...flags], {
    input: message,
    config: await hookSettings(worktree, COMMIT_HOOKS),
    timeoutMs: HOOKS_TIMEOUT_MS,
  });
  if (ran.code === 0) return;
  // git writes the draft only once pre-commit has passed, and exits with 128 for a failure of its own.
  const isMessageRefused = ran.code === 1 && !ran.timedOut && draftWrittenAt() !== earlierDraft;
  if (isMessageRefused && (await installedHooks(worktree, ['commit-msg'])).length > 0)
    throw new MessageError(ran.stdout + ran.stderr);
  throw new MusterError('failed', `git commit ${ran.timedOut ? 'timed out' : 'was refused'}.`, {
    outcome: 'nothing-landed',
    output: ran.stdout + ran.stderr,
    hint: LACKS_PROGRAM.test(ran.stderr)
      ? SETUP_HINT
      : `the work is kept in ${worktree.cwd}; fix what git or its hook reports, then try again`,
  });
}

/** Runs one of the repository's hooks, if the repository has that hook. All that the hook prints is in `stderr`. */
export async function runHook(at: HookPlace, hook: string, args: string[] = []): Promise<Ran> {
  const config = await hookSettings(at, [hook]);
  return tryGit(at, ['hook', 'run', '--ignore-missing', hook, '--', ...args], {
    config,
    timeoutMs: HOOKS_TIMEOUT_MS,
  });
}

/** Runs the commit-msg hook. Returns how the hook ended, and the message as the hook left it. */
export async function runMessageHook(at: HookPlace, scratchDir: string, message: string) {
  const folder = handoverDir({ ...at, scratchDir });
  makePrivateDir(folder);
  const file = path.join(folder, `message-${uniqueId()}`);
  fs.writeFileSync(file, `${message.trimEnd()}\n`, { flag: 'wx' });
  try {
    const ran = await runHook(at, 'commit-msg', [file]);
    return { ran, message: ran.code === 0 ? (readPlainFile(file) ?? message) : message };
  } finally {
    fs.rmSync(file, { force: true });
  }
}

/** Puts a message through the repository's commit-msg hook, for a commit that `git commit` doesn't make. */
export async function applyMessageHook(at: HookPlace, scratchDir: string, message: string): Promise<string> {
  const { ran, message: accepted } = await runMessageHook(at, scratchDir, message);
  if (ran.code === 0) return accepted;
  throw new MessageError(ran.stderr);
}
