import type { Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { findForge } from './forge-url.ts';
import { askGit, git, splitLines, tryGit } from './git.ts';
import { branchRef } from './refs.ts';

export type Remote = { name: string; url: string };

/** Returns the address of the repository that a push to the remote reaches, which `pushurl` can make another one. */
async function pushedAddress(at: Place, name: string): Promise<string> {
  const [fetched, pushed] = await Promise.all([
    git(at, ['remote', 'get-url', '--', name]),
    git(at, ['remote', 'get-url', '--push', '--all', '--', name]).then(splitLines),
  ]);
  const pathOf = (home: string) => new URL(home).pathname.toLowerCase();
  const origin = findForge(fetched);
  // People often fetch by HTTPS and push to the same repository by a host alias from their ssh config.
  function isFetched(url: string): boolean {
    const forge = findForge(url);
    if (!forge || !origin) return false;
    return (
      forge.home === origin.home || (forge.kind === 'other' && pathOf(forge.home) === pathOf(origin.home))
    );
  }
  return pushed.some(isFetched) ? fetched : (pushed.find(findForge) ?? fetched);
}

async function readPushRemote(at: Place, branch: string, names: string[]): Promise<string | undefined> {
  const key = `branch.${branch}.pushRemote`;
  const name = await askGit(at, ['config', '--get', key]);
  if (!name || names.includes(name)) return name || undefined;
  throw new MusterError('usage', `${key} is ${withoutCredentials(name)}, which is not a remote's name.`, {
    hint: 'add it with git remote add, and set that to its name',
  });
}

/**
 * Finds the remote to push to: the `pushRemote` of the first of `branches` that has one, else `remote.pushDefault`,
 * else origin, else the only remote that there is.
 */
export async function findPushRemote(
  at: Place,
  branches: readonly (string | null | undefined)[] = [],
): Promise<Remote | undefined> {
  const names = splitLines(await git(at, ['remote']));
  let preferred: string | undefined;
  for (const branch of branches) if (branch) preferred ??= await readPushRemote(at, branch, names);
  preferred ??= await askGit(at, ['config', '--get', 'remote.pushDefault']);
  const name = [preferred, 'origin', names.length === 1 ? names[0] : undefined].find(
    (candidate) => candidate !== undefined && names.includes(candidate),
  );
  return name === undefined ? undefined : { name, url: await pushedAddress(at, name) };
}

export const withoutCredentials = (text: string) => text.replace(/:\/\/[^/\s]*@/g, '://');

/** Creates or fast-forwards one branch of a remote, given by its name or address, and sends no other ref. */
export async function pushBranch(
  at: Place,
  remote: string,
  commit: string,
  branch: string,
  config: Record<string, string> = {},
): Promise<void> {
  const refspec = `${commit}:${branchRef(branch)}`;
  const ran = await tryGit(at, ['push', '--porcelain', '--no-follow-tags', '--', remote, refspec], {
    config,
  });
  if (ran.code === 0) return;
  const name = withoutCredentials(remote);
  if (/^!.*\[rejected\] \((non-fast-forward|fetch first)\)/m.test(ran.stdout)) {
    throw new MusterError('failed', `${branch} on ${name} has commits that yours lacks.`, {
      outcome: 'nothing-pushed',
      hint: `muster never forces a push. In the agent's worktree: git pull --no-rebase ${name} ${branch}`,
    });
  }
  throw new MusterError('failed', `Pushing ${branch} to ${name} failed.`, {
    output: withoutCredentials(ran.stderr + ran.stdout),
  });
}
