import type { Place } from '../base/env.ts';
import { git, splitNul } from './git.ts';

export type Status = {
  /** The commit that is checked out. It is undefined on a branch with no commit yet. */
  head: string | undefined;
  /** The branch that is checked out. It is undefined on a detached HEAD. */
  branch: string | undefined;
  /** Tracked paths that differ from HEAD, in the index or on disk. */
  changed: string[];
  /** The changed paths whose index entry differs from HEAD. */
  staged: string[];
  /** The changed paths that a merge left unresolved. */
  unmerged: string[];
  /** Each untracked file. A nested repository is one entry that ends in a slash. */
  untracked: string[];
};

/** How many space-separated fields stand before the path, by kind of porcelain v2 entry. */
const FIELDS_BEFORE_PATH: Record<string, number> = { '1': 8, u: 10, '?': 1 };

function parseStatus(output: string): Status {
  const status: Status = {
    head: undefined,
    branch: undefined,
    changed: [],
    staged: [],
    unmerged: [],
    untracked: [],
  };
  for (const entry of splitNul(output)) {
    const fields = entry.split(' ');
    const [kind = '', second, third] = fields;
    if (kind === '#') {
      if (second === 'branch.oid' && /^[0-9a-f]+$/.test(third ?? '')) status.head = third;
      if (second === 'branch.head' && third !== '(detached)') status.branch = third;
      continue;
    }
    const file = fields.slice(FIELDS_BEFORE_PATH[kind]).join(' ');
    (kind === '?' ? status.untracked : status.changed).push(file);
    if (kind === 'u') status.unmerged.push(file);
    if (kind === '1' && !second?.startsWith('.')) status.staged.push(file);
  }
  return status;
}

/** Given a private `index`, git may refresh that file. Otherwise it writes nothing and takes no lock. */
export async function readStatus(at: Place, index?: string): Promise<Status> {
  const args = ['status', '--porcelain=v2', '-z', '--branch', '--no-ahead-behind', '--no-renames'];
  const output = await git(at, [...args, '--untracked-files=all', '--ignore-submodules=dirty'], {
    index,
    env: { GIT_OPTIONAL_LOCKS: index ? '1' : '0' },
  });
  return parseStatus(output);
}

/**
 * Lists what the ignore rules hide. A folder, which ends in a slash, is listed only if a rule names it and it holds no
 * tracked file, so nothing that happens in it can show in a status. `index` is a private one, which git may refresh.
 */
export async function listIgnored(at: Place, index: string): Promise<string[]> {
  const args = ['status', '--porcelain', '-z', '--no-renames', '--ignored=matching', '--untracked-files=all'];
  const output = await git(at, [...args, '--ignore-submodules=all'], {
    index,
    env: { GIT_OPTIONAL_LOCKS: '1' },
  });
  return splitNul(output).flatMap((entry) => (entry.startsWith('!! ') ? entry.slice(3) : []));
}
