/**
 * The record of what `setup` and the post-checkout hook wrote in a worktree, which record-setup.sh makes.
 *
 * A run of setup is the line `version 1 base COMMIT`, the edits since that commit before setup, the line
 * `after`, and the edits after setup. Edits are in git's raw diff format, with NULs. `setup-runs` holds the
 * runs that have ended, and `setup-before` the first half of one that has not.
 */
import fs from 'node:fs';
import type { Place } from '../../base/env.ts';
import { lstatIfExists, makePrivateDir, readIfExists, writeAtomic } from '../../base/files.ts';
import { readPlainFile } from '../../base/plain-file.ts';
import { run } from '../../base/run.ts';
import { whereGitRuns } from '../../git/confined.ts';
import { type Edit, parseEdits } from '../../git/edits.ts';
import { agentFile } from '../../state/agent-files.ts';
import { installedHooks } from '../hooks.ts';
import type { Worktree } from '../worktree.ts';
import script from './record-setup.sh?raw';

const runsFile = (dir: string) => agentFile(dir, 'setup-runs');
const beforeFile = (dir: string) => agentFile(dir, 'setup-before');

type SetupRecord = {
  /** Each edit that setup made, by `keyOf`. */
  edits: Map<string, Edit>;
  /** Set only while a run is open, to the paths that were work when it began. Every other change is then setup's. */
  earlierWork: Set<string> | undefined;
};

export const keyOf = ({ path: file, before, after }: Edit) =>
  `${before?.id} ${after?.mode} ${after?.id} ${file}`;

const EDITS = String.raw`((?::[^\0]*\0[^\0]*\0)*)`;
const RUN = new RegExp(`version 1 base \\w+\\n${EDITS}(after\\n${EDITS})?`, 'gy');

export function parseSetupRecord(text: string): SetupRecord {
  const record: SetupRecord = { edits: new Map(), earlierWork: undefined };
  for (const [, before = '', hasEnded, after = ''] of text.matchAll(RUN)) {
    // Setup runs again after an undo. A file that the agent had changed by then stays the agent's.
    const work = parseEdits(before).filter((edit) => !record.edits.has(keyOf(edit)));
    const workPaths = new Set(work.map((edit) => edit.path));
    for (const edit of parseEdits(after)) if (!workPaths.has(edit.path)) record.edits.set(keyOf(edit), edit);
    record.earlierWork = hasEnded ? undefined : workPaths;
  }
  return record;
}

/** Reads the record in `dir`. The result is empty if no setup has been recorded there. */
export function readSetupRecord(dir: string): SetupRecord {
  // In this order, a run that ends between the two reads is not missed.
  const before = readPlainFile(beforeFile(dir)) ?? '';
  return parseSetupRecord((readPlainFile(runsFile(dir)) ?? '') + before);
}

/** Returns a cache key that changes whenever the record does. */
export const setupRecordStamp = (dir: string) =>
  [runsFile(dir), beforeFile(dir)].map((file) => lstatIfExists(file)?.size).join(' ');

/** Writes record-setup.sh into `dir`, where the launcher looks for it, and returns its path. */
export function installSetupRecorder(dir: string): string {
  const file = agentFile(dir, 'record-setup.sh');
  makePrivateDir(dir);
  writeAtomic(file, script);
  return file;
}

function copyRecord(from: string, to: string): void {
  for (const fileIn of [beforeFile, runsFile]) {
    const text = readPlainFile(fileIn(from));
    if (text === undefined) fs.rmSync(fileIn(to), { force: true });
    else writeAtomic(fileIn(to), text);
  }
}

/** Runs the script on the record in `dir`. A sandbox can't write there, so it works on a copy. */
async function runRecorder(worktree: Place, dir: string, args: string[]): Promise<void> {
  const recorder = installSetupRecorder(dir);
  const copy = worktree.privateGit?.scratchDir;
  await whereGitRuns(worktree, { command: 'update-index' }, async (place) => {
    if (!copy) return run(place, '/bin/sh', [recorder, dir, ...args]);
    copyRecord(dir, copy);
    await run(place, '/bin/sh', [installSetupRecorder(copy), copy, ...args]);
    return copyRecord(copy, dir);
  });
}

/** Records into `dir` what `setUp` writes in a spare, which has no launcher to do that. The spare is at `base`. */
export async function recordingSetup(
  worktree: Place,
  dir: string,
  base: string,
  setUp: () => Promise<void>,
): Promise<void> {
  await runRecorder(worktree, dir, ['begin', base]);
  await setUp();
  await runRecorder(worktree, dir, ['end']);
}

/** Opens a run before which there was no work, so that every edit since `base` is setup's when the run ends. */
const openRunOnCleanWorktree = (dir: string, base: string) =>
  writeAtomic(beforeFile(dir), `version 1 base ${base}\n`);

/**
 * Records what the post-checkout hook wrote as setup's output. Call this only before an agent has run in the worktree,
 * because all that differs from the checked-out `commit` is recorded.
 */
export async function recordHookOutput(worktree: Worktree, commit: string): Promise<void> {
  const dir = worktree.setupRecordDir;
  if (!dir || (await installedHooks(worktree, ['post-checkout'])).length === 0) return;
  makePrivateDir(dir);
  openRunOnCleanWorktree(dir, commit);
  await runRecorder(worktree, dir, ['end']);
}

/**
 * Hands a spare's record to the agent that takes the spare over. If the spare has none, all that it holds
 * beyond `base` is setup's, so a run is left open for the agent's launcher to end.
 */
export function inheritSetupRecord(from: string, to: string, base: string): void {
  const runs = readIfExists(runsFile(from));
  installSetupRecorder(to);
  if (runs === undefined) openRunOnCleanWorktree(to, base);
  else fs.copyFileSync(runsFile(from), runsFile(to));
}
