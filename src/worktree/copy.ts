/** Copying the ignored files that a worktree needs, such as `.env` or `node_modules`, from the user's checkout. */

import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../base/env.ts';
import { ignoring, MusterError } from '../base/error.ts';
import {
  isInside,
  lstatIfExists,
  makePrivateDir,
  realPathIfExists,
  removeAll,
  uniqueId,
} from '../base/files.ts';
import { run } from '../base/run.ts';
import { system } from '../base/system/index.ts';
import { listed } from '../base/text/words.ts';
import { askGit, git, splitNul } from '../git/git.ts';
import { findIgnoredHooks } from './hooks.ts';
import { readIncludePatterns } from './include-file.ts';
import { findEggInfo } from './repoint/python.ts';
import { repoint } from './repoint/repoint.ts';
import type { Worktree } from './worktree.ts';

const PACKAGE_FOLDERS = ['node_modules', '.venv', 'venv'];

async function readPatterns(checkout: string, configured: readonly string[]): Promise<string[]> {
  return [...(await readIncludePatterns(checkout)), ...configured]
    .map((line) => line.trim().replace(/^\.\//, '/'))
    .filter((line) => line !== '' && !line.startsWith('#'));
}

async function ignoredAmong(checkout: Place, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  const input = paths.map((entry) => `./${entry}\0`).join('');
  return new Set(
    splitNul((await askGit(checkout, ['check-ignore', '-z', '--stdin'], { input })) ?? '').map((entry) =>
      entry.slice(2),
    ),
  );
}

/**
 * Whether `entry` lies in a folder of packages that no pattern names. A pattern such as `.env` also matches files in
 * node_modules, and copying those few would make the packages look installed.
 */
function isInPackages(entry: string, patterns: readonly string[]): boolean {
  const folder = entry.split('/').find((name) => PACKAGE_FOLDERS.includes(name));
  if (!folder) return false;
  const isWhole = entry.replace(/\/$/, '').endsWith(folder);
  return !isWhole && !patterns.some((pattern) => pattern.includes(folder));
}

/**
 * Finds the paths in the user's checkout that git ignores and that `copy:` or `.worktreeinclude` names. It adds the
 * metadata of the editable Python installs among them.
 */
export async function findCopies(
  checkout: Place,
  configured: readonly string[] | undefined,
  warn: (message: string) => void,
): Promise<string[]> {
  const patterns = await readPatterns(checkout.cwd, configured ?? []);
  if (patterns.length === 0) return [];
  const matching = async (...more: string[]) =>
    splitNul(
      await git(checkout, [
        'ls-files',
        '-z',
        '--others',
        '--ignored',
        ...patterns.map((pattern) => `--exclude=${pattern}`),
        ...more,
      ]),
    ).filter((entry) => !isInPackages(entry, patterns));

  const outermost = await matching('--directory');
  const ignored = await ignoredAmong(checkout, outermost);
  // git also names a folder when all that is in it matches. If that folder is not itself ignored, its files may be.
  const folders = outermost.filter((entry) => entry.endsWith('/') && !ignored.has(entry));
  const inner =
    folders.length > 0 ? await matching('--', ...folders.map((folder) => `:(literal)${folder}`)) : [];
  for (const entry of await ignoredAmong(checkout, inner)) ignored.add(entry);

  const refused = [...new Set([...outermost, ...inner])].filter(
    (entry) => !entry.endsWith('/') && !ignored.has(entry),
  );
  if (refused.length > 0) warn(`Not copied, because git doesn't ignore it: ${listed(refused, 5)}.`);
  for (const folder of await ignoredAmong(checkout, findEggInfo(checkout.cwd, [...ignored])))
    ignored.add(`${folder}/`);
  const copies: string[] = [];
  for (const entry of [...ignored].sort()) {
    const last = copies.at(-1);
    if (!last?.endsWith('/') || !entry.startsWith(last)) copies.push(entry);
  }
  return copies.map((entry) => entry.replace(/\/$/, ''));
}

/** All that a worktree on this machine is given: what `findCopies` finds, and the hooks that git ignores. */
export async function findCopiesAndHooks(
  checkout: Place,
  configured: readonly string[] | undefined,
  warn: (message: string) => void,
): Promise<string[]> {
  const [copies, hooks] = await Promise.all([
    findCopies(checkout, configured, warn),
    findIgnoredHooks(checkout),
  ]);
  const others = copies.filter((copy) => !hooks.some((hook) => hook !== copy && isInside(hook, copy)));
  return [...others, ...hooks.filter((hook) => !others.some((copy) => isInside(copy, hook)))];
}

function nearestExisting(target: string): string {
  return realPathIfExists(target) ?? nearestExisting(path.dirname(target));
}

/** A link to an ignored file that the worktree doesn't get would lead nowhere there, so the file is copied. */
async function sourceOf({ checkout, env, copied }: Worktree, entry: string): Promise<string> {
  const from = path.join(checkout, entry);
  const real = fs.existsSync(from) ? fs.realpathSync.native(from) : from;
  if (real === from || !isInside(checkout, real) || !lstatIfExists(real)?.isFile()) return from;
  const target = path.relative(checkout, real);
  if (copied.some((copy) => isInside(copy, target))) return from;
  return (await ignoredAmong({ cwd: checkout, env }, [target])).size > 0 ? real : from;
}

/** Clones the files where the file system can, and copies them where it can't. */
async function copyTree(worktree: Worktree, entry: string, to: string): Promise<void> {
  const from = await sourceOf(worktree, entry);
  let output = '';
  for (const [cp, ...flags] of system.copyCommands) {
    // In the worktree, a relative folder on PATH could lead to a cp of the agent's.
    const { code, stderr } = await run({ cwd: '/', env: worktree.env }, cp, [...flags, from, to]);
    if (code === 0) return;
    output = stderr;
    // Given a folder that exists, the next cp would copy into it. So it isn't tried unless this one's remains are gone.
    ignoring(['EACCES'], () => removeAll(to));
    if (lstatIfExists(to)) break;
  }
  throw new MusterError('failed', `Couldn't copy ${entry} into the worktree.`, { output });
}

/** Copies and repoints `entry`, and returns whether the copy names the worktree's path. A failed copy is removed. */
async function copy(worktree: Worktree, entry: string, to: string): Promise<boolean> {
  try {
    await copyTree(worktree, entry, to);
    return await repoint(worktree, entry, to);
  } catch (error) {
    ignoring(['EACCES'], () => removeAll(to));
    throw error;
  }
}

/**
 * Copies into the scratch folder and then renames, where possible, so that half a copy is never taken for a whole one.
 */
async function copyWhole(worktree: Worktree, entry: string, to: string): Promise<boolean> {
  makePrivateDir(worktree.scratchDir);
  if (fs.statSync(worktree.scratchDir).dev !== fs.statSync(worktree.cwd).dev)
    return copy(worktree, entry, to);
  const staged = path.join(worktree.scratchDir, `copy-${uniqueId()}`);
  const holdsPath = await copy(worktree, entry, staged);
  try {
    fs.renameSync(staged, to);
    return holdsPath;
  } catch {
    // Two mounts of one device, or a read-only folder, can't be renamed across.
    return copy(worktree, entry, to);
  }
}

/**
 * Copies in each path of `worktree.copied` that the worktree lacks, and points it at the worktree instead of the
 * checkout. `holdsPath` says that one of them now names the worktree, which then must not be moved.
 */
export async function copyInto(worktree: Worktree): Promise<{ holdsPath: boolean }> {
  let holdsPath = false;
  for (const entry of worktree.copied) {
    const from = path.join(worktree.checkout, entry);
    const to = path.join(worktree.cwd, entry);
    if (!lstatIfExists(from) || lstatIfExists(to)) continue;
    // At the agent's base, a parent may be a file, or a link that leads out of the worktree.
    const parent = nearestExisting(path.dirname(to));
    if (!isInside(worktree.cwd, parent) || !lstatIfExists(parent)?.isDirectory()) continue;
    fs.mkdirSync(path.dirname(to), { recursive: true });
    if (await copyWhole(worktree, entry, to)) holdsPath = true;
  }
  return { holdsPath };
}
