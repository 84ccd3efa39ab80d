/**
 * Decides who may give trust: only the user, and never anything that an agent, a check or the coder's terminal
 * started.
 */

import { OWNER_VARIABLE, TERMINAL_VARIABLE } from '../../agents/owned-processes.ts';
import { listAncestors } from '../../base/ancestors.ts';
import { resolvePaths } from '../../state/paths.ts';
import type { Context } from '../context.ts';

const MARKS = [OWNER_VARIABLE, TERMINAL_VARIABLE];

/**
 * Says whether an agent or a check started this process. Its ancestors are examined too, because a program may start
 * commands with an empty environment. An ancestor that uses another data folder doesn't count, so that an agent can
 * test a project that itself uses muster.
 */
export function isCalledByAgent({ env, paths }: Context): boolean {
  if (MARKS.some((mark) => env[mark])) return true;
  return listAncestors().some(({ variable }) => {
    if (!MARKS.some((mark) => variable(mark))) return false;
    return (
      resolvePaths({ HOME: variable('HOME'), XDG_DATA_HOME: variable('XDG_DATA_HOME') }).data === paths.data
    );
  });
}
