/** A survey reads a worktree's git status, and sorts its untracked files into those that are work and the rest. */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { ignoring } from '../base/error.ts';
import { isInside } from '../base/files.ts';
import { type Edit, revertEdits } from '../git/edits.ts';
import { git } from '../git/git.ts';
import { readStatus, type Status } from '../git/status.ts';
import { findIncludedIgnored } from './content/ignored-sources.ts';
import { findLeftOut } from './content/left-out.ts';
import { setupRecordStamp } from './content/setup-record.ts';
import { judgeLink, type LinkVerdict } from './content/stand-in-links.ts';
import { isIncluded, type Unwanted, unwantedSchema } from './content/unwanted.ts';
import { shadowIndex } from './index-copy.ts';
import { remembered } from './remembered.ts';
import type { Worktree } from './worktree.ts';

/** A worktree as it stands. `untracked` holds only what counts as work. */
export type Survey = Status & {
  /** Untracked repositories, which a commit can't hold. */
  nested: string[];
  /** Untracked paths that were put there to make the worktree run. They are never committed. */
  provisions: string[];
  /** What the user's checkout said of each untracked link that leads out of the worktree. */
  links: LinkVerdict[];
  /** Untracked secrets and junk, which are no part of the work. */
  leftOut: Unwanted[];
  /**
   * The untracked files that `--include` names. They are work even if they are ignored or lie in a `leftOut` folder.
   */
  forced: string[];
  /** The edits that setup made, which staging takes back. Only `withSetupOutput` fills this in. */
  fromSetup: Edit[];
  /** A hash that changes whenever HEAD or a changed file does. It is undefined when that can't be promised. */
  fingerprint: string | undefined;
  /** The size of the changed and untracked files. */
  bytes: number;
};

/** A file changed this recently could change again without its timestamp moving. */
const SETTLED_MS = 2000;

/** Moves secrets and junk from `untracked` to `leftOut`. Files are read only when something has changed. */
async function leaveOutUnwanted(
  worktree: Worktree,
  survey: Survey,
  sizes: ReadonlyMap<string, number>,
): Promise<Survey> {
  if (survey.untracked.length === 0) return survey;
  const isNamed = (file: string) => isIncluded(worktree.included ?? [], file);
  const unnamed = survey.untracked.filter((file) => !isNamed(file));
  const leftOut = await remembered(
    path.join(worktree.scratchDir, 'left-out.json'),
    survey.fingerprint,
    z.array(unwantedSchema),
    () => findLeftOut(worktree, survey, unnamed, sizes),
  );
  const paths = new Set(leftOut.map((item) => item.path));
  const isLeftOut = (file: string): boolean =>
    paths.has(file) || (paths.size > 0 && file.includes('/') && isLeftOut(path.dirname(file)));
  const untracked = survey.untracked.filter((file) => isNamed(file) || !isLeftOut(file));
  return { ...survey, leftOut, untracked, forced: untracked.filter(isNamed) };
}

/** Reads the worktree without writing to it or taking any of git's locks. */
export async function surveyWorktree(worktree: Worktree): Promise<Survey> {
  const index = await shadowIndex(worktree);
  const status = await readStatus(worktree, index);
  // Another command replaced the copy meanwhile, and git takes a missing index for an empty one.
  if (!fs.existsSync(index)) return surveyWorktree(worktree);

  const survey: Survey = {
    ...status,
    untracked: [],
    nested: [],
    provisions: [],
    links: [],
    leftOut: [],
    forced: [],
    fromSetup: [],
    fingerprint: undefined,
    bytes: 0,
  };
  const setupStamp = worktree.setupRecordDir && setupRecordStamp(worktree.setupRecordDir);
  const hash = createHash('sha1').update(JSON.stringify([status.head, index, setupStamp, worktree.included]));
  const sizes = new Map<string, number>();
  let isSettled = true;
  /** Adds a file to the fingerprint and to `sizes`, and returns its stat. */
  const examine = (file: string) => {
    const stat = ignoring(['ENOENT', 'ENOTDIR'], () => fs.lstatSync(path.join(worktree.cwd, file)));
    if (stat?.isFile()) sizes.set(file, stat.size);
    hash.update(`\0${file}\0${stat?.ino} ${stat?.size} ${stat?.ctimeMs}`);
    // A submodule changes inside its folder, and a name that isn't UTF-8 can't be looked up.
    if (stat ? stat.isDirectory() || Date.now() - stat.ctimeMs < SETTLED_MS : file.includes('\uFFFD'))
      isSettled = false;
    return stat;
  };
  async function isStandIn(link: string): Promise<boolean> {
    const verdict = await judgeLink(worktree, link);
    if (verdict) survey.links.push(verdict);
    hash.update(` ${verdict?.isStandIn}`);
    return verdict?.isStandIn ?? false;
  }
  status.changed.forEach(examine);
  const copies = new Set<string>();
  for (const file of status.untracked) {
    // A copy shows as untracked if the agent changed .gitignore, or if its base has a different one.
    const copy = worktree.copied.find((copied) => isInside(copied, file));
    if (copy) copies.add(copy);
    else if (file.endsWith('/')) survey.nested.push(file.slice(0, -1));
    else if (examine(file)?.isSymbolicLink() && (await isStandIn(file))) survey.provisions.push(file);
    else survey.untracked.push(file);
  }
  survey.provisions.push(...copies);
  for (const file of await findIncludedIgnored(worktree)) if (examine(file)) survey.untracked.push(file);
  survey.fingerprint = isSettled ? hash.digest('hex') : undefined;
  const work = await leaveOutUnwanted(worktree, survey, sizes);
  const bytes = [...work.changed, ...work.untracked].reduce((sum, file) => sum + (sizes.get(file) ?? 0), 0);
  return { ...work, bytes };
}

export const isDirty = ({ changed, untracked, fromSetup }: Survey) =>
  changed.length + untracked.length + fromSetup.length > 0;

/** Stages all the work into `index`, or into the worktree's own index if that is undefined. */
export async function stageWork(
  worktree: Worktree,
  survey: Survey,
  index: string | undefined,
  flags: string[] = [],
) {
  const add = (options: string[], pathspecs: string[]) =>
    git(
      worktree,
      ['add', ...options, '--sparse', ...flags, '--pathspec-from-file=-', '--pathspec-file-nul'],
      {
        index,
        input: pathspecs.join('\0'),
        config: { 'core.safecrlf': 'false' },
      },
    );
  const excluded = [...survey.nested, ...survey.provisions, ...survey.leftOut.map((item) => item.path)];
  await add(['--all'], ['.', ...excluded.map((file) => `:(exclude,literal)${file}`)]);
  if (survey.forced.length > 0)
    await add(
      ['--force'],
      survey.forced.map((file) => `:(literal)${file}`),
    );
  await revertEdits(worktree, survey.fromSetup, index);
}
