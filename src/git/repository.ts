import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { askGit, splitLines, tryGit } from './git.ts';

type Repository = {
  /** The git data that all worktrees share. This path is the repository's identity. */
  gitDir: string;
  /** The top of the worktree that was asked about. */
  root: string;
};

/** Finds the repository that holds the folder `at.cwd`. Returns undefined if there is none. */
export async function findRepository(at: Place): Promise<Repository | undefined> {
  const args = ['rev-parse', '--path-format=absolute', '--git-common-dir', '--show-toplevel'];
  const { code, stdout, stderr } = await tryGit(at, args, { env: { LC_ALL: 'C' } });
  const [gitDir, root, extra] = splitLines(stdout);
  if (code === 0 && gitDir && root && !extra) return { gitDir: fs.realpathSync.native(gitDir), root };
  if (stderr.includes('not a git repository (or any')) return undefined;
  if (stderr.includes('must be run in a work tree')) {
    throw new MusterError('usage', 'This is a bare repository or a .git folder, with no files checked out.', {
      hint: 'run muster in a checkout; a bare repository gets one with: git worktree add DIR BRANCH',
    });
  }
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
