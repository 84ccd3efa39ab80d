/**
 * Earlier releases ran a project's commands without asking. A repository in which one of them was used keeps working:
 * its file is trusted as it stood when this release first ran. Later edits need trust as usual.
 */

import fs from 'node:fs';
import path from 'node:path';
import { ignoring } from '../../base/error.ts';
import { listIfExists, lstatIfExists } from '../../base/files.ts';
import { historyIn } from '../../state/history.ts';
import { repositoryKey } from '../../state/paths.ts';
import type { Agent } from '../../state/record.ts';
import { readAgents, readRecordCopies } from '../../state/store.ts';
import { readTrust } from '../../state/trust.ts';
import { readBeginning, writeBeginning } from '../../state/trust-beginning.ts';
import { INCLUDE_FILE } from '../../worktree/include-file.ts';
import type { Context } from '../context.ts';
import { readEntries } from '../journal/journal.ts';
import { grant, readTrustState, type Source, type TrustState } from './trust-state.ts';

function recordedAgents({ paths }: Context): Agent[] {
  try {
    return readAgents(paths);
  } catch {
    // A damaged state is for the command itself to report.
    return readRecordCopies(paths);
  }
}

function sourcesOf(agents: readonly Agent[]): Source[] {
  const sources = agents.flatMap(({ checkout, config_file }) => [
    { checkout },
    { checkout, file: config_file },
  ]);
  return [...new Map(sources.map((source) => [JSON.stringify(source), source])).values()];
}

/**
 * Trusts the projects that an earlier release was used in. This happens once, and not at all in an unused data
 * folder.
 */
export async function trustEarlierProjects(outer: Context): Promise<void> {
  const ctx = { ...outer, warn() {} };
  const { paths } = ctx;
  if (fs.existsSync(paths.trustBeginning)) return;
  const folders = listIfExists(paths.repositories).filter((key) =>
    ['history', 'pool'].some((name) => fs.existsSync(path.join(paths.repositories, key, name))),
  );
  const live = recordedAgents(ctx);
  if (folders.length + live.length === 0) return;
  const keys = new Set([...folders, ...live.map(({ git_dir }) => repositoryKey(git_dir))]);
  // On a full or read-only disk the command may still have work that it can do.
  if (!ignoring(['ENOSPC', 'EDQUOT', 'EROFS', 'EACCES'], () => writeBeginning(paths, [...keys]))) return;

  const killed = folders
    .flatMap((key) => readEntries(ctx, historyIn(path.join(paths.repositories, key))))
    .flatMap(({ removals }) => removals.map(({ agent }) => agent));
  for (const source of sourcesOf([...killed, ...live])) {
    // A file that can't be read now is asked about once it has been put right.
    const state = await readTrustState(ctx, source).catch(() => undefined);
    if (state?.untrusted.length && keys.has(repositoryKey(state.gitDir))) grant(ctx, state);
  }
}

/** Says whether the settings were last written before `time`. It goes by ctime, which a program can't set. */
export function isUnchangedSince({ file, checkout }: TrustState, time: number): boolean {
  // If the file is missing, only its folder's ctime can tell when it was deleted.
  const files = [fs.existsSync(file) ? file : checkout, path.join(checkout, INCLUDE_FILE)];
  return files
    .filter((each) => fs.existsSync(each))
    .flatMap((each) => [lstatIfExists(each), fs.statSync(each)])
    .every((stats) => Math.floor(stats?.ctimeMs ?? 0) <= time);
}

/**
 * Says whether the settings inherit trust although `trustEarlierProjects` could not find them. That happens when the
 * repository's history no longer says where it is.
 */
export function predatesTrust({ paths }: Context, state: TrustState): boolean {
  const beginning = state.kind === 'checkout' ? readBeginning(paths) : undefined;
  if (!beginning?.repositories.includes(repositoryKey(state.gitDir))) return false;
  return readTrust(paths, state.gitDir).length === 0 && isUnchangedSince(state, Date.parse(beginning.at));
}
