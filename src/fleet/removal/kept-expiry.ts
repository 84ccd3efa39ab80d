/** Kept folders can be large, so every command that makes or removes agents expires them. */
import fs from 'node:fs';
import path from 'node:path';
import { listIfExists, lstatIfExists } from '../../base/files.ts';
import { isLocked } from '../../base/lock.ts';
import { DAY_MS } from '../../base/text/duration.ts';
import { agentLock } from '../../state/locks.ts';
import { readAgents } from '../../state/store.ts';
import { type Manifest, partsOf, readManifest } from '../../worktree/kept/manifest.ts';
import type { Context } from '../context.ts';
import { readSafeConfig } from '../project.ts';
import { withStoredTrustOnly } from '../trust/unattended.ts';
import { discardKept, KEPT_FOLDERS } from './keep.ts';

/** A kept folder. One with no manifest was never finished, and holds nothing that was not still in the worktree. */
type Stored = { folder: string; manifest: Manifest | undefined; keptAt: number };

/** The kept folders of every repository. One that is damaged, or from a newer release, is left out. */
export function listKept(ctx: Context): Stored[] {
  return listIfExists(ctx.paths.repositories)
    .map((key) => path.join(ctx.paths.repositories, key, KEPT_FOLDERS))
    .flatMap((parent) => listIfExists(parent).map((name) => path.join(parent, name)))
    .flatMap((folder) => {
      try {
        const stat = lstatIfExists(partsOf(folder).manifest) ?? fs.statSync(folder);
        return [{ folder, manifest: readManifest(folder), keptAt: stat.mtimeMs }];
      } catch {
        return [];
      }
    });
}

/**
 * Says whether a command is filling or reading the folder, or will do so when an interrupted command is finished or
 * the agent's host answers.
 */
function isInUse(ctx: Context, folder: string): boolean {
  const [id = ''] = path.basename(folder).split('-');
  if (isLocked(agentLock(ctx.paths, id))) return true;
  return readAgents(ctx.paths).some((agent) => agent.id === id && (agent.phase !== 'live' || agent.host));
}

/** Returns undefined if the config can't be read, because a guess could delete files too soon. */
async function keepDaysIn(ctx: Context, checkout: string | undefined): Promise<number | undefined> {
  const existing = checkout && fs.existsSync(checkout) ? checkout : undefined;
  const config = await readSafeConfig(withStoredTrustOnly({ ...ctx, warn() {} }), existing).catch(
    () => undefined,
  );
  return config?.keepDays;
}

/** Deletes, in the background, the kept folders that are older than their repository's `keepDays`. */
export async function expireKept(ctx: Context): Promise<void> {
  const limits = new Map<string | undefined, number | undefined>();
  for (const { folder, manifest, keptAt } of listKept(ctx)) {
    const checkout = manifest?.checkout;
    if (!limits.has(checkout)) limits.set(checkout, await keepDaysIn(ctx, checkout));
    const days = limits.get(checkout);
    if (days !== undefined && keptAt <= Date.now() - days * DAY_MS && !isInUse(ctx, folder))
      discardKept(ctx, folder);
  }
}
