import type { Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { askGit, git, splitLines, tryGit } from './git.ts';
import { branchRef } from './refs.ts';

export type Remote = { name: string; url: string };

/** Finds the remote to push to: `remote.pushDefault`, else origin, else the only remote that there is. */
export async function findPushRemote(at: Place): Promise<Remote | undefined> {
  const names = splitLines(await git(at, ['remote']));
  const preferred = await askGit(at, ['config', '--get', 'remote.pushDefault']);
  const name = [preferred, 'origin', names.length === 1 ? names[0] : undefined].find(
    (candidate) => candidate !== undefined && names.includes(candidate),
  );
  return name === undefined ? undefined : { name, url: await git(at, ['remote', 'get-url', '--', name]) };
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
