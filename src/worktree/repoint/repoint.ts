/**
 * A copy of a virtualenv or of node_modules still leads back to the user's checkout, so a check in it would test
 * the user's code instead of the agent's. This folder points such a copy at its own worktree, or refuses it. Only links
 * and what installers write are changed. A file of the user's own that names the checkout is left as it is.
 */
import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { isInside, lstatIfExists, realPathIfExists, uniqueId } from '../../base/files.ts';
import { run } from '../../base/run.ts';
import type { Worktree } from '../worktree.ts';
import { type Locate, locatorFor, namesIn } from './paths.ts';
import { isQuotable, type Move, replaceInScript, replacePaths, replaceUrls } from './text.ts';

/**
 * The files that record editable installs of pip, uv, Poetry, Hatch, PDM and meson-python, and pnpm's records of its
 * workspace.
 */
const INSTALLER_FILES = [
  '*.pth',
  '*.egg-link',
  '_*editable*.py',
  'direct_url.json',
  'pyvenv.cfg',
  '.modules.yaml',
  '.pnpm-workspace-state*.json',
];
const INSTALLER_FILE = new RegExp(
  `^(${INSTALLER_FILES.join('|').replaceAll('.', '\\.').replaceAll('*', '.*')})$`,
);
const CMAKE_CACHE = 'CMakeCache.txt';
/** Larger files are not rewritten, as a .pth file may be a model's weights, and a file in `bin` a whole program. */
const MAX_TEXT_BYTES = 1024 * 1024;

const isPythonEnvironment = (folder: string) =>
  ['pyvenv.cfg', 'conda-meta'].some((name) => fs.existsSync(path.join(folder, name)));

/** Lists the files that may need repointing. `find` does the walk, because few of node_modules' many files matter. */
async function findCandidates({ env }: Place, entry: string, folder: string): Promise<string[]> {
  const names = [...INSTALLER_FILES, CMAKE_CACHE].flatMap((name) => ['-o', '-name', name]);
  const isBin = /^\.?bin$/.test(path.basename(entry));
  const launchers = (isBin ? ['*'] : ['*/bin/*', '*/.bin/*']).flatMap((glob) => ['-o', '-path', glob]);
  const args = ['.', '(', '-type', 'l', ...names, ...launchers, ')', '!', '-type', 'd', '-print0'];
  const { code, stdout, stderr } = await run({ cwd: folder, env }, 'find', args);
  if (code !== 0)
    throw new MusterError('failed', `Couldn't search ${entry} for links to your checkout.`, {
      output: stderr,
    });
  return stdout.split('\0').filter(Boolean);
}

/** Chooses how to rewrite a file, if at all, by the name and the folder of its `original` in the checkout. */
function rewriterFor(original: string): ((text: string, move: Move) => string) | undefined {
  const folder = path.dirname(original);
  const name = path.basename(original);
  if (path.basename(folder) === '.bin') return replaceInScript;
  if (path.basename(folder) === 'bin' && isPythonEnvironment(path.dirname(folder))) return replaceInScript;
  if (name === 'direct_url.json') return replaceUrls;
  return INSTALLER_FILE.test(name) ? replacePaths : undefined;
}

function readText(file: string, { size }: fs.Stats): string | undefined {
  const bytes = size <= MAX_TEXT_BYTES ? fs.readFileSync(file) : undefined;
  return bytes && !bytes.includes(0) && isUtf8(bytes) ? bytes.toString() : undefined;
}

/** Replaces a file by a rename, since the file may be read-only. */
function replaceFile(file: string, text: string, mode: number): void {
  const staged = `${file}.${uniqueId()}`;
  fs.writeFileSync(staged, text);
  fs.chmodSync(staged, mode);
  fs.renameSync(staged, file);
}

/**
 * Returns the target that the checkout's link at `file` must have in a worktree. A link into the checkout becomes
 * relative, so that it still holds when the worktree is moved.
 */
function relink(checkout: string, locate: Locate, file: string, link: string): string {
  const folder = path.dirname(file);
  if (!path.isAbsolute(link) && !isInside('..', path.join(folder, link))) return link;
  const target = path.resolve(checkout, folder, link);
  const inside = locate(target);
  if (inside !== undefined) return path.relative(`/${folder}`, `/${inside}`) || '.';
  return path.isAbsolute(link) ? link : target;
}

function refusal(entry: string, reason: string): MusterError {
  return new MusterError(
    'failed',
    `A copy of ${entry} would still use the files in your checkout, not the agent's: ${reason}.`,
    {
      files: [entry],
      hint: `take ${entry} out of copy: and .worktreeinclude, and make it in setup: instead`,
    },
  );
}

/** Gives the text that an installer's file needs in the worktree, if that differs. */
function rewrite(
  { checkout, cwd }: Worktree,
  locate: Locate,
  original: string,
  file: string,
  stat: fs.Stats,
) {
  const rewriter = stat.isFile() ? rewriterFor(original) : undefined;
  const text = rewriter && readText(file, stat);
  const moved = text && rewriter(text, { from: namesIn(text, checkout, locate), to: cwd });
  return moved === text ? undefined : moved;
}

/** An environment that is only linked to is shared with the user, so it is refused if it needs rewriting. */
async function refuseSharedEnvironment(worktree: Worktree, locate: Locate, entry: string): Promise<void> {
  const shared = realPathIfExists(path.join(worktree.checkout, entry));
  if (!shared || locate(shared) !== undefined || !fs.statSync(shared).isDirectory()) return;
  if (!isPythonEnvironment(shared) && path.basename(entry) !== 'node_modules') return;
  for (const found of await findCandidates(worktree, entry, shared)) {
    const file = path.join(shared, found);
    const stat = lstatIfExists(file);
    // A script in `bin` that names the environment through the user's link runs none of the checkout's code.
    const leadsBack = stat?.isSymbolicLink()
      ? !isInside(entry, locate(path.resolve(path.dirname(file), fs.readlinkSync(file))) ?? entry)
      : stat &&
        !/^(\.?bin\/|pyvenv\.cfg$)/.test(path.normalize(found)) &&
        rewrite(worktree, locate, file, file, stat) !== undefined;
    if (leadsBack)
      throw refusal(entry, `it is a link to ${shared}, whose ${path.normalize(found)} leads there`);
  }
}

/** CMake refuses a build folder that has moved, and its generated files go on building the old sources. */
function refuseCmakeBuild(locate: Locate, entry: string, cache: string): void {
  const [, home] = /^CMAKE_HOME_DIRECTORY:\w+=(.+)$/m.exec(fs.readFileSync(cache, 'utf8')) ?? [];
  const sources = home === undefined ? undefined : locate(home);
  if (sources !== undefined && !isInside(entry, sources))
    throw refusal(entry, `it is a CMake build of ${home}`);
}

/**
 * Repoints `copy`, which is a copy of the checkout's `entry` on its way into the worktree. Says whether it now
 * holds the worktree's own path, in which case the worktree must not be moved.
 */
export async function repoint(worktree: Worktree, entry: string, copy: string): Promise<boolean> {
  const { checkout, cwd } = worktree;
  const locate = locatorFor(checkout);
  const root = fs.lstatSync(copy);
  if (root.isSymbolicLink()) await refuseSharedEnvironment(worktree, locate, entry);
  let holdsPath = false;
  for (const found of root.isDirectory() ? await findCandidates(worktree, entry, copy) : ['']) {
    const file = path.join(copy, found);
    const inCheckout = path.join(entry, found);
    const stat = lstatIfExists(file);
    if (!stat) continue;
    if (stat.isSymbolicLink()) {
      const link = fs.readlinkSync(file);
      const moved = relink(checkout, locate, inCheckout, link);
      if (moved === link) continue;
      fs.unlinkSync(file);
      fs.symlinkSync(moved, file);
    } else if (path.basename(inCheckout) === CMAKE_CACHE) refuseCmakeBuild(locate, entry, file);
    else {
      const text = rewrite(worktree, locate, path.join(checkout, inCheckout), file, stat);
      if (text === undefined) continue;
      if (!isQuotable(cwd)) throw refusal(entry, `${cwd} has a character that can't go into ${inCheckout}`);
      replaceFile(file, text, stat.mode);
      holdsPath = true;
    }
  }
  return holdsPath;
}
