import type { Env, Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { git, gitFailure, tryGit } from './git.ts';

export type Commit = {
  id: string;
  tree: string;
  parents: string[];
  /** The variables that give a copy of this commit the same author and date. */
  author: Env;
  message: string;
};

/** Commits of `head` that none of `excluded` has, oldest first. */
export async function listCommits(at: Place, head: string, excluded: string[]): Promise<Commit[]> {
  const format = ['%H', '%T', '%P', '%an', '%ae', '%ad', '%B'].map((field) => `${field}%x00`).join('');
  const args = [
    'rev-list',
    '--reverse',
    '--topo-order',
    '--no-commit-header',
    '--date=raw',
    '--encoding=UTF-8',
  ];
  const fields = (await git(at, [...args, `--format=${format}`, head, '--not', ...excluded, '--'])).split(
    '\0',
  );
  return Array.from({ length: Math.floor(fields.length / 7) }, (_, n) => {
    const [id = '', tree = '', parents = '', name, email, date, message = ''] = fields.slice(
      n * 7,
      n * 7 + 7,
    );
    const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` };
    return { id: id.trim(), tree, parents: parents.split(' ').filter(Boolean), author, message };
  });
}

export type NewCommit = { tree: string; parents: string[]; message: string; author?: Env | undefined };

/** How long to wait for the program that signs a commit. It is undefined if commits are not signed. */
export type Signing = { timeoutMs: number } | undefined;

/** Writes a commit object as the user. No ref moves and no hook runs. */
export async function writeCommit(at: Place, commit: NewCommit, signing?: Signing): Promise<string> {
  const parents = commit.parents.flatMap((parent) => ['-p', parent]);
  const args = ['commit-tree', signing ? '--gpg-sign' : '--no-gpg-sign', ...parents, commit.tree];
  const ran = await tryGit(at, args, {
    input: commit.message,
    env: commit.author ?? {},
    config: { 'i18n.commitEncoding': 'UTF-8' },
    timeoutMs: signing?.timeoutMs,
  });
  if (ran.code === 0) return ran.stdout.trim();
  if (!signing) throw gitFailure(args, ran);
  const cause = ran.timedOut ? `got no answer in ${signing.timeoutMs / 1000} s` : 'failed';
  throw new MusterError('failed', `Signing the commit ${cause} (commit.gpgSign is on).`, {
    outcome: 'nothing-landed',
    output: ran.stderr,
    hint: 'unlock your signing key, then try again',
  });
}

const MUSTER_IDENTITY = {
  GIT_AUTHOR_NAME: 'muster',
  GIT_AUTHOR_EMAIL: 'muster@localhost',
  GIT_COMMITTER_NAME: 'muster',
  GIT_COMMITTER_EMAIL: 'muster@localhost',
};

/** Writes a commit for muster's own use. This works whether or not the user has an identity or a key. */
export function writeInternalCommit(at: Place, commit: NewCommit): Promise<string> {
  return writeCommit(at, { ...commit, author: MUSTER_IDENTITY });
}
