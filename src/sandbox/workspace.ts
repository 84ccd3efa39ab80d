import type { Env } from '../base/env.ts';
import type { Paths } from '../state/paths.ts';
import type { SandboxGrants } from '../state/sandbox-grants.ts';

/** The user on whose behalf a sandbox is built. No agent has had a say in `env`. */
export type User = { paths: Paths; env: Env };

export type SandboxedWorkspace = {
  /** The agent's id, or the name of a trial or a spare. It names the sandbox's own folder, `paths.sandbox(owner)`. */
  owner: string;
  /** The worktree, which is writable inside. */
  folder: string;
  git_dir: string;
  checkout: string;
  grants: SandboxGrants;
};

/** Where a sandbox has its own home folder, and its folder for temporary files. Both last as long as the workspace. */
export const SANDBOX_HOME = '/run/sandbox/home';
export const SANDBOX_TMP = '/run/sandbox/tmp';

/** This variable is 1 in every sandbox. */
export const SANDBOX_VARIABLE = 'MUSTER_SANDBOX';
