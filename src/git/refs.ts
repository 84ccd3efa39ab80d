import type { Place } from '../base/env.ts';
import { askGit, git, splitLines } from './git.ts';

export const branchRef = (branch: string) => `refs/heads/${branch}`;

export const shortRef = (ref: string) => ref.replace(/^refs\/(heads|remotes)\//, '');

export const shortId = (oid: string) => oid.slice(0, 7);

export function resolveCommit(at: Place, revision: string): Promise<string | undefined> {
  return askGit(at, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`]);
}

export function treeOf(at: Place, commit: string): Promise<string> {
  return git(at, ['rev-parse', `${commit}^{tree}`]);
}

/** Returns the branch that is checked out, or undefined on a detached HEAD. */
export async function currentBranch(at: Place): Promise<string | undefined> {
  const ref = await askGit(at, ['symbolic-ref', '--quiet', 'HEAD']);
  return ref && shortRef(ref);
}

/** The full name of the local or remote-tracking branch that `revision` names, if it names one. */
export async function fullBranchRef(at: Place, revision: string): Promise<string | undefined> {
  const ref = await askGit(at, [
    'rev-parse',
    '--verify',
    '--quiet',
    '--symbolic-full-name',
    '--end-of-options',
    revision,
  ]);
  return ref && /^refs\/(heads|remotes)\//.test(ref) ? ref : undefined;
}

/** Full ref names under `prefixes`, each with its object id. */
export async function listRefs(at: Place, ...prefixes: string[]): Promise<Map<string, string>> {
  const output = await git(at, ['for-each-ref', '--format=%(refname) %(objectname)', ...prefixes]);
  return new Map(
    [...output.matchAll(/^(refs\/[^ \n]+) ([0-9a-f]+)$/gm)].map(([, ref = '', id = '']) => [ref, id]),
  );
}

export async function isAncestor(at: Place, ancestor: string, descendant: string): Promise<boolean> {
  if (ancestor === descendant) return true;
  return (await askGit(at, ['merge-base', '--is-ancestor', ancestor, descendant])) !== undefined;
}

/** Returns the newest commits that `head` shares with any of `others`, latest first. Usually there is one. */
export async function mergeBases(at: Place, head: string, others: string[]): Promise<string[]> {
  return splitLines((await askGit(at, ['merge-base', '--all', head, ...others])) ?? '');
}

/** A `to` of null deletes the ref. `from` is what the ref must hold now: an id, or null if it must not exist. */
type RefChange = { ref: string; to: string | null; from?: string | null };

/** Makes all the changes or none. */
export async function changeRefs(at: Place, changes: RefChange[], reason: string): Promise<void> {
  if (changes.length === 0) return;
  const commands = changes.map(({ ref, to, from }) => {
    if (to === null) return `delete ${ref} ${from ?? ''}`;
    return from === null ? `create ${ref} ${to}` : `update ${ref} ${to} ${from ?? ''}`;
  });
  const input = commands.map((command) => `${command.trim()}\n`).join('');
  await git(at, ['update-ref', '-m', `muster: ${reason}`, '--stdin'], { input });
}

export async function isValidBranchName(at: Place, name: string): Promise<boolean> {
  return !name.startsWith('-') && (await askGit(at, ['check-ref-format', branchRef(name)])) !== undefined;
}

/** Counts the commits that lead to `to` and that `from` lacks. */
export async function countCommits(at: Place, from: string, to: string): Promise<number> {
  return Number(await git(at, ['rev-list', '--count', `${from}..${to}`, '--']));
}
