/** This folder confines a workspace's commands with bubblewrap. This file says what one workspace's sandbox shows. */
import type { Confine } from '../base/env.ts';
import type { Paths } from '../state/paths.ts';
import type { SandboxGrants } from '../state/sandbox-grants.ts';
import { bubblewrap, type Mount } from './bubblewrap.ts';

export type SandboxedWorkspace = {
  /** The agent's id, or the name of a trial or a spare. It names the sandbox's own folder, `paths.sandbox(owner)`. */
  owner: string;
  /** The worktree, which is writable inside. */
  folder: string;
  git_dir: string;
  checkout: string;
  grants: SandboxGrants;
};

/** Returns the function that moves a command into the workspace's sandbox. `mounts` are applied last. */
export function confinement(
  paths: Paths,
  workspace: SandboxedWorkspace,
  mounts: readonly Mount[] = [],
): Confine {
  return ({ argv, cwd, env }) => {
    const layout: Mount[] = [
      { kind: 'empty', at: '/tmp' },
      { kind: 'empty', at: '/run' },
      { kind: 'empty', at: paths.data },
      { kind: 'readable', at: workspace.checkout },
      { kind: 'readable', at: workspace.git_dir },
      { kind: 'writable', at: workspace.folder },
    ];
    return { argv: bubblewrap([...layout, ...mounts], cwd, argv), cwd, env };
  };
}
