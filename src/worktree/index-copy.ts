/** Private copies of a worktree's index, so that muster can read and stage without touching the agent's own. */
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Place } from '../base/env.ts';
import { listIfExists, makePrivateDir, removeAll, uniqueId } from '../base/files.ts';
import { withPlainFile } from '../base/plain-file.ts';
import { git } from '../git/git.ts';
import { handoverDir, type Worktree } from './worktree.ts';

const realIndex = ({ adminDir }: Worktree) => path.join(adminDir, 'index');

/** Returns false if the index `from` doesn't exist. */
function copyIndex(from: string, to: string): boolean {
  const source = withPlainFile(from, (fd) => ({ stat: fs.fstatSync(fd), content: fs.readFileSync(fd) }));
  if (!source) return false;
  fs.writeFileSync(to, source.content, { flag: 'wx' });
  // git re-reads files that are as new as the index. A later time on the copy would hide their edits.
  fs.lutimesSync(to, new Date(), Math.floor(source.stat.mtimeMs / 1000));
  return true;
}

/**
 * Identifies an index's content by the checksum that ends the file, or by the file's stat where index.skipHash zeroes
 * that.
 */
function versionOf(index: string): string {
  const tail = Buffer.alloc(20);
  withPlainFile(index, (fd) =>
    fs.readSync(fd, tail, { position: Math.max(0, fs.fstatSync(fd).size - tail.length) }),
  );
  const checksum = tail.toString('hex');
  if (/[^0]/.test(checksum)) return checksum;
  const stat = fs.statSync(index, { bigint: true, throwIfNoEntry: false });
  return `${stat?.ino}-${stat?.ctimeNs}-${stat?.size}`;
}

function scratchFile(worktree: Worktree): string {
  makePrivateDir(handoverDir(worktree));
  return path.join(handoverDir(worktree), `scratch-${uniqueId()}`);
}

async function copyRealIndex(worktree: Worktree, to: string): Promise<void> {
  if (!copyIndex(realIndex(worktree), to)) await git(worktree, ['read-tree', 'HEAD'], { index: to });
}

/**
 * Returns a lasting copy of the worktree's index. `git status` may refresh this copy, as it must not refresh the real
 * one. The copy is named for the version that it was made from, so it is replaced when the agent stages or commits.
 */
export async function shadowIndex(worktree: Worktree): Promise<string> {
  await worktree.privateGit?.exchange();
  const folder = handoverDir(worktree);
  // What is found with the copy is remembered there.
  if (folder !== worktree.scratchDir) makePrivateDir(worktree.scratchDir);
  const name = `index-${versionOf(realIndex(worktree))}`;
  const shadow = path.join(folder, name);
  if (fs.existsSync(shadow)) return shadow;
  const staged = scratchFile(worktree);
  await copyRealIndex(worktree, staged);
  fs.renameSync(staged, shadow);
  for (const other of listIfExists(folder)) {
    if (other.startsWith('index-') && !other.startsWith(name))
      fs.rmSync(path.join(folder, other), { force: true });
  }
  return shadow;
}

/** Gives `action` a throwaway copy of the worktree's index, which it may change. */
export async function withScratchIndex<T>(
  worktree: Worktree,
  action: (index: string) => Promise<T>,
): Promise<T> {
  const index = scratchFile(worktree);
  try {
    if (!copyIndex(await shadowIndex(worktree), index)) await copyRealIndex(worktree, index);
    return await action(index);
  } finally {
    fs.rmSync(index, { force: true });
  }
}

/** Gives `action` an index that holds `tree`, and belongs to no worktree. */
export async function withIndexOf<T>(
  at: Place,
  tree: string,
  action: (index: string) => Promise<T>,
): Promise<T> {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'muster-index-'));
  try {
    const index = path.join(dir, 'index');
    await git(at, ['read-tree', '--no-sparse-checkout', '--no-recurse-submodules', tree], { index });
    return await action(index);
  } finally {
    removeAll(dir);
  }
}
