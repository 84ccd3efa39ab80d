/** Keeps what a removed agent's snapshot can't hold, for `keepDays`. `worktree/kept/` describes the folder. */

import fs from 'node:fs';
import path from 'node:path';
import { setupMarker } from '../../agents/job.ts';
import { MusterError, toProblem } from '../../base/error.ts';
import { lstatIfExists, uniqueId } from '../../base/files.ts';
import { listed } from '../../base/text/words.ts';
import type { Kept } from '../../state/history.ts';
import type { Agent } from '../../state/record.ts';
import { partsOf, readManifest } from '../../worktree/kept/manifest.ts';
import type { Period } from '../../worktree/kept/provided.ts';
import type { KeptFolder } from '../../worktree/kept/put-back.ts';
import { setAside } from '../../worktree/kept/set-aside.ts';
import { emptyTrash, moveToTrash } from '../../worktree/trash.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { metadataFile } from '../agent/locations.ts';
import type { Context } from '../context.ts';

/** A history entry names at most this many kept paths. The kept folder's manifest has them all. */
const MOST_NAMED = 100;

/** The folder, inside a repository's own, that holds its kept folders. Each is named `AGENT-ID`. */
export const KEPT_FOLDERS = 'kept';

export const keptFolder = (ctx: Context, gitDir: string, { id }: Pick<Kept, 'id'>) =>
  path.join(ctx.paths.repository(gitDir), KEPT_FOLDERS, id);

/** Returns undefined if nothing was kept, or if what was kept has expired. */
export function openKept(ctx: Context, gitDir: string, kept: Kept | undefined): KeptFolder | undefined {
  const folder = kept && keptFolder(ctx, gitDir, kept);
  const manifest = folder && readManifest(folder);
  return folder && manifest ? { folder, manifest } : undefined;
}

export function discardKept(ctx: Context, folder: string): void {
  emptyTrash(ctx.env, ctx.paths.trash, [moveToTrash(ctx.paths.trash, folder)]);
}

/**
 * Discards the kept folder of a removal that is rolled back. A folder that has files in it stays, because a teardown
 * may have deleted the originals.
 */
export function discardIfUnused(ctx: Context, { git_dir }: Agent, kept: Kept | undefined): void {
  const folder = kept && keptFolder(ctx, git_dir, kept);
  if (folder && !fs.existsSync(partsOf(folder).files)) discardKept(ctx, folder);
}

/** Returns when setup began and ended, from the launcher's two files, or undefined unless it ran to its end. */
function setupPeriod(ctx: Context, agent: Agent): Period | undefined {
  const began = lstatIfExists(metadataFile(ctx, agent, 'setup.began'));
  const done = lstatIfExists(setupMarker(ctx.paths.agent(agent.id)));
  return began && done && { from: began.mtimeMs, to: done.mtimeMs };
}

/**
 * Prepares the kept folder for a worktree whose files are in the commit `snapshot`. Returns undefined if none is
 * needed.
 */
export async function keepRest(
  ctx: Context,
  agent: Agent,
  worktree: Worktree,
  { snapshot, losesRepository = false }: { snapshot: string; losesRepository?: boolean },
): Promise<Kept | undefined> {
  const id = `${agent.id}-${uniqueId()}`;
  const folder = keptFolder(ctx, agent.git_dir, { id });
  const request = {
    agent: agent.id,
    branch: agent.branch_name,
    gitDir: agent.git_dir,
    snapshot,
    base: agent.base_commit,
    hasLanded: agent.landing !== undefined,
    setup: setupPeriod(ctx, agent),
    losesRepository,
    isFolderGone: worktree.cwd !== agent.worktree_path,
  };
  const onUnreadable = (paths: string[]) =>
    ctx.warn(
      `You have no permission to read ${agent.name}'s ${listed(paths, 5)}, so undo can't bring that back.`,
    );
  try {
    const found = await setAside(worktree, request, folder, onUnreadable);
    if (!found) return undefined;
    const more = Math.max(0, found.paths.length - MOST_NAMED);
    return { id, ...found, paths: found.paths.slice(0, MOST_NAMED), more };
  } catch (error) {
    if (fs.existsSync(folder)) discardKept(ctx, folder);
    throw error;
  }
}

/** Stops the removal of an agent whose files couldn't be kept. With `force`, it only warns. */
export function failToKeep(ctx: Context, { name }: Agent, error: unknown, force: boolean): undefined {
  const { kind, message, output } = toProblem(error);
  if (kind === 'interrupted') throw error;
  const reason = `what its snapshot can't hold couldn't be kept. ${message}`;
  if (!force) {
    throw new MusterError('failed', `${name} was not removed: ${reason}`, {
      output,
      hint: `put that right and try again, or do without those files: muster kill ${name} --force`,
    });
  }
  ctx.warn(`${name} is removed, but ${reason}`);
  return undefined;
}
