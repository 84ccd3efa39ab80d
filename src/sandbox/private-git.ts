/** Gives a worktree its sandbox, and with that a private git folder, which is made when it is first needed. */
import fs from 'node:fs';
import path from 'node:path';
import type { Confine, PrivateGit } from '../base/env.ts';
import { isInside, makePrivateDir, writeAtomic } from '../base/files.ts';
import { withoutHooks } from '../git/confined.ts';
import { exchangeLock } from '../state/locks.ts';
import type { Paths } from '../state/paths.ts';
import type { Mount } from './bubblewrap.ts';
import { exchange } from './git/exchange.ts';
import { gitLayoutOf, type Site } from './git/layout.ts';
import { confinement } from './sandbox.ts';
import type { SandboxedWorkspace, User } from './workspace.ts';

/** An exchange holds a lock, so even for a caller who can wait, its commands inside must end. */
const EXCHANGE_LIMIT_MS = 5 * 60_000;

/**
 * `adminDir` is the worktree's real admin folder, and `branch` the one branch that the sandbox may move. `limitMs` bounds
 * each command of an exchange, and the wait for another exchange.
 */
export function privateGitOf(
  user: User,
  workspace: SandboxedWorkspace,
  { adminDir, branch }: Pick<Site, 'adminDir' | 'branch'>,
  limitMs?: number,
): PrivateGit {
  const { owner, git_dir: gitDir } = workspace;
  const layout = gitLayoutOf(user.paths, owner);
  const env = withoutHooks(user.env);
  const atDesk: Confine = (invocation) => {
    const folder = fs.existsSync(path.join(workspace.folder, '.git')) ? workspace.folder : layout.desk;
    return confinement(
      user,
      { ...workspace, folder },
      { mounts: [{ kind: 'readable', at: layout.desk }] },
    )(invocation);
  };
  const site: Site = {
    layout,
    gitDir,
    adminDir,
    branch,
    outside: { cwd: layout.nothing, env: { ...env, GIT_DIR: adminDir, GIT_WORK_TREE: layout.nothing } },
    inside: { cwd: layout.desk, env, confine: atDesk, limitMs: limitMs ?? EXCHANGE_LIMIT_MS },
  };
  return {
    realAdminDir: adminDir,
    scratchDir: layout.scratch,
    repository: site.outside,
    exchange: () => exchange(site, exchangeLock(user.paths, owner), limitMs),
    confine(folder) {
      const folders = new Set([layout.scratch, folder ?? layout.scratch]);
      return confinement(user, workspace, {
        mounts: [...folders].map((at): Mount => ({ kind: 'writable', at })),
      });
    },
    locate(file) {
      if (isInside(adminDir, file)) return path.join(layout.admin, path.relative(adminDir, file));
      return isInside(gitDir, file) ? path.join(layout.common, path.relative(gitDir, file)) : file;
    },
  };
}

/** Gives an agent the private git folder of the spare that it takes, if that has one. `folder` is the worktree. */
export function handPrivateGitOver(paths: Paths, spareId: string, agentId: string, folder: string): void {
  const [from, to] = [gitLayoutOf(paths, spareId), gitLayoutOf(paths, agentId)];
  if (!fs.existsSync(from.root)) return;
  makePrivateDir(path.dirname(to.root));
  fs.renameSync(from.root, to.root);
  writeAtomic(path.join(to.admin, 'gitdir'), `${path.join(folder, '.git')}\n`);
}
