/**
 * This folder confines a workspace's commands with bubblewrap. Each command gets a new sandbox, and those of one
 * workspace share its worktree, its git folder and a home folder. This file puts the parts together.
 */
import type { Confine } from '../base/env.ts';
import { requireBubblewrap } from './available.ts';
import { type Mount, underBubblewrap } from './bubblewrap.ts';
import { environmentInside } from './environment.ts';
import { GIT_VARIABLES, gitMounts } from './git/mounts.ts';
import { ensureOwnFiles, ownFiles } from './home.ts';
import { layoutOf } from './layout.ts';
import { withSystemSettings } from './system-settings.ts';
import { SANDBOX_HOME, SANDBOX_TMP, type SandboxedWorkspace, type User } from './workspace.ts';

/** What some commands get beyond what all of their workspace's do. */
export type Extras = {
  /** These are applied last. */
  mounts?: readonly Mount[];
  /** Files to add to /etc, each in a folder that it lacks. */
  systemSettings?: readonly Mount[];
  /** Files to show as the user's tools are. */
  tools?: readonly string[];
  /** The names of variables to let in. */
  variables?: readonly string[];
};

/** Returns the function that moves a command into the workspace's sandbox. Nothing is done until that is called. */
export function confinement(user: User, workspace: SandboxedWorkspace, extras: Extras = {}): Confine {
  const { owner, grants } = workspace;
  return (invocation) => {
    const bwrap = requireBubblewrap(user.env);
    ensureOwnFiles(user.paths, owner, grants);
    const own = ownFiles(user.paths, owner);
    const mounts: Mount[] = [
      ...layoutOf(user, workspace, extras.tools ?? []),
      { kind: 'writable', at: SANDBOX_HOME, source: own.home },
      { kind: 'writable', at: SANDBOX_TMP, source: own.tmp },
      ...gitMounts(user.paths, workspace),
      ...(extras.mounts ?? []),
    ];
    const env = environmentInside(invocation.env, [...grants.env, ...(extras.variables ?? [])]);
    return underBubblewrap(
      { bwrap, filterFile: own.filter, mounts: withSystemSettings(mounts, extras.systemSettings ?? []) },
      { ...invocation, env: { ...env, ...GIT_VARIABLES } },
    );
  };
}
