import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { askGit, git, splitLines, tryGit } from './git.ts';
import { currentBranch } from './refs.ts';
import { adminDirOf, listCheckouts } from './worktrees.ts';

type Repository = {
  /** The git data that all worktrees share. This path is the repository's identity. */
  gitDir: string;
  /** The top of the worktree that was asked about. */
  root: string;
  /**
   * Set if the folder was a bare repository's own. `root` is then the worktree that has the default branch, or
   * `gitDir` if none has.
   */
  isBare?: true;
};

async function openBare(at: Place, gitDir: string): Promise<Repository> {
  if ((await git(at, ['rev-parse', '--is-bare-repository'])) !== 'true') {
    throw new MusterError('usage', 'This is a .git folder, with no files checked out.', {
      hint: 'run muster in the checkout that it belongs to',
    });
  }
  const [branch, checkouts] = await Promise.all([currentBranch(at), listCheckouts(at)]);
  const usual = checkouts.find((each) => branch && each.branch === branch && adminDirOf(gitDir, each.path));
  return { gitDir, root: usual ? fs.realpathSync.native(usual.path) : gitDir, isBare: true };
}

/** Finds the repository that holds the folder `at.cwd`. Returns undefined if there is none. */
export async function findRepository(at: Place): Promise<Repository | undefined> {
  const args = ['rev-parse', '--path-format=absolute', '--git-common-dir', '--show-toplevel'];
  const { code, stdout, stderr } = await tryGit(at, args, { env: { LC_ALL: 'C' } });
  const [gitDir, root, extra] = splitLines(stdout);
  if (code === 0 && gitDir && root && !extra) return { gitDir: fs.realpathSync.native(gitDir), root };
  if (stderr.includes('not a git repository (or any')) return undefined;
  if (gitDir && stderr.includes('must be run in a work tree'))
    return openBare(at, fs.realpathSync.native(gitDir));
  if (code === 0) {
    throw new MusterError('usage', `git gave no usable path for the repository at ${at.cwd}.`, {
      hint: 'muster needs git 2.38 or later, and a path with no line break in it',
    });
  }
  throw new MusterError('failed', `git can't open the repository at ${at.cwd}.`, { output: stderr });
}

/** Names a repository, the same from every worktree: `shop` for `shop/.git`, `shop/.bare` and `shop.git`. */
export function projectName(gitDir: string): string {
  const name = path.basename(gitDir);
  return ['.git', '.bare'].includes(name) ? path.basename(path.dirname(gitDir)) : name.replace(/\.git$/, '');
}

export function readSetting(at: Place, key: string, type?: 'bool'): Promise<string | undefined> {
  return askGit(at, ['config', ...(type ? [`--type=${type}`] : []), '--get', key]);
}

/** Returns the address of origin, without the user name and token that an https address may carry. */
export async function originUrl(at: Place): Promise<string> {
  return ((await readSetting(at, 'remote.origin.url')) ?? '').replace(/^(https?:\/\/)[^/]*@/, '$1');
}
