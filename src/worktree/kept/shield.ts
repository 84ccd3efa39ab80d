/**
 * Setup runs again after an undo, and a step such as `cp .env.example .env` would overwrite a file that the agent has
 * just been given back. So copies of its files wait in its metadata folder, and the launcher moves them into the
 * worktree when setup ends.
 */
import fs from 'node:fs';
import path from 'node:path';
import { ignoring } from '../../base/error.ts';
import { joinRaw, type RawPath, under } from '../../base/raw-path.ts';
import { agentFile } from '../../state/agent-files.ts';
import type { Worktree } from '../worktree.ts';
import { isBeyondLink, lstatRaw, makeRoomFor } from './link-tree.ts';
import { givenBack } from './provided.ts';

/** Setup overwrites files of settings, which are few and small. Copying a data set would hold up the launch. */
const MOST_FILES = 200;
const MOST_BYTES = 1024 * 1024;

/** Lists the small files under `entries`, outermost first. It skips repositories, whose files must stay in step. */
function findSmallFiles(root: string, entries: readonly RawPath[]): RawPath[] {
  const files: RawPath[] = [];
  const queue = [...entries];
  for (const entry of queue) {
    if (files.length === MOST_FILES) break;
    if (path.basename(entry) === '.git') continue;
    const stat = lstatRaw(under(root, entry));
    if (stat?.isFile() && stat.size <= MOST_BYTES) files.push(entry);
    if (!stat?.isDirectory()) continue;
    const names = ignoring(['EACCES'], () => fs.readdirSync(under(root, entry), 'latin1')) ?? [];
    if (names.includes('.git') || names.includes('HEAD')) continue;
    for (const name of names) queue.push(joinRaw(entry, name));
  }
  return files;
}

/** Call this before a launch that runs setup. A copy from before an interrupted setup is the agent's, so it stays. */
export function shieldFromSetup(worktree: Worktree, agentDir: string): void {
  const copies = agentFile(agentDir, 'shielded');
  const staged = path.join(worktree.scratchDir, 'shielding');
  for (const file of findSmallFiles(worktree.cwd, givenBack(worktree))) {
    if (lstatRaw(under(copies, file)) || isBeyondLink(worktree.cwd, file)) continue;
    fs.copyFileSync(under(worktree.cwd, file), staged);
    fs.renameSync(staged, makeRoomFor(copies, file));
  }
}
