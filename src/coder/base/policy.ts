import { realPathIfExists } from '../../base/files.ts';
import type { Policy } from '../../permissions/decide.ts';
import type { BaseRuntime } from './runtime.ts';

/** The user's approval rules for a work folder, under which whatever no rule objects to is allowed. */
export function policyFor({ config, paths }: BaseRuntime, cwd: string): Policy {
  return {
    worktree: cwd,
    home: realPathIfExists(paths.home) ?? paths.home,
    rules: config.approvals ?? {},
    repository: [],
    strict: false,
  };
}
