import fs from 'node:fs';
import path from 'node:path';
import { listIfExists, makePrivateDir } from '../../base/files.ts';
import { listRefs } from '../../git/refs.ts';
import { historyIn, historyOf } from '../../state/history.ts';
import { readAgents } from '../../state/store.ts';
import { readManifest, writeManifest } from '../../worktree/kept/manifest.ts';
import type { Context } from '../context.ts';
import { readEntries } from '../journal/journal.ts';
import { SAVED_REFS } from '../journal/snapshot-refs.ts';
import type { Project } from '../project.ts';
import { KEPT_FOLDERS } from '../removal/keep.ts';
import type { Finding } from './finding.ts';

/** Moves the kept folders and the metadata of removed agents. The kept ones then expire by the config of `here`. */
function moveFolders(from: string, to: string, here: Project): void {
  for (const kind of [KEPT_FOLDERS, 'killed']) {
    makePrivateDir(path.join(to, kind));
    for (const name of listIfExists(path.join(from, kind))) {
      const folder = path.join(to, kind, name);
      fs.renameSync(path.join(from, kind, name), folder);
      const manifest = kind === KEPT_FOLDERS && readManifest(folder);
      if (manifest) writeManifest(folder, { ...manifest, checkout: here.checkout });
    }
  }
}

/**
 * Finds history that stayed under the repository's old path, because no live agent was left to bring it along when
 * the repository moved. An entry is known to be this repository's if its snapshot's ref is here.
 */
export async function checkMovedHistory(ctx: Context, here: Project): Promise<Finding[]> {
  const own = ctx.paths.repository(here.gitDir);
  const inUse = new Set([own, ...readAgents(ctx.paths).map(({ git_dir }) => ctx.paths.repository(git_dir))]);
  const refs = await listRefs(here, SAVED_REFS);
  const findings: Finding[] = [];
  for (const dir of listIfExists(ctx.paths.repositories).map((key) =>
    path.join(ctx.paths.repositories, key),
  )) {
    if (inUse.has(dir)) continue;
    const old = historyIn(dir);
    const entries = readEntries({ ...ctx, warn() {} }, old).filter(
      ({ removals, undone_by }) =>
        !undone_by &&
        removals.some(({ agent, saved }) => saved && refs.has(saved.ref) && !fs.existsSync(agent.git_dir)),
    );
    const was = entries[0]?.removals[0]?.agent.checkout;
    if (!was) continue;
    const fix = async () => {
      moveFolders(dir, own, here);
      for (const { id, action, at, landings, removals } of entries) {
        historyOf(ctx.paths, here.gitDir).add(action, { at, landings, removals });
        old.remove(id);
      }
      return 'joined to this repository, so undo can bring them back';
    };
    const message = `agents were removed before this repository moved from ${was}`;
    findings.push({ level: 'problem', subject: 'history', message, fix });
  }
  return findings;
}
