import { type Env, omitEnv } from '../base/env.ts';

/** git sets these when it runs muster from a hook or alias. If inherited, they would aim every call at that repository. */
const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|GRAFT_FILE|SHALLOW_FILE|NAMESPACE|QUARANTINE_PATH|(LITERAL|GLOB|NOGLOB|ICASE)_PATHSPECS)$/;

/** git tells a hook the author and date of the commit being made. If inherited, every agent's commits would get them. */
function describesHookCommit(env: Env, name: string): boolean {
  if (name === 'GIT_REFLOG_ACTION') return true;
  const isFromGit = env.GIT_INDEX_FILE !== undefined && name.startsWith('GIT_AUTHOR_');
  return isFromGit && env[name] !== env[name.replace('AUTHOR', 'COMMITTER')];
}

export function withoutRepositoryVariables(env: Env): Env {
  return omitEnv(env, (name) => REPOSITORY_VARIABLES.test(name) || describesHookCommit(env, name));
}
