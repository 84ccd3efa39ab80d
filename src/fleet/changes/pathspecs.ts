/** Turns the paths that a user types into ones that mean the same files of an agent's work, wherever git runs. */
import path from 'node:path';
import { MusterError } from '../../base/error.ts';
import { isInside } from '../../base/files.ts';
import { listed } from '../../base/text/words.ts';
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';
import { findProject } from '../project.ts';

/** What git calls a path's magic: words in brackets, or the signs for `exclude` and `top`. */
const MAGIC = /^:(?:\((?<words>[^)]*)\)|(?<signs>[!^/]*):?)/;
const MAGIC_WORDS = ['top', 'exclude', 'glob', 'icase', 'literal'];

export type Pathspec = {
  typed: string;
  /** The path or pattern from the top of the repository. It is empty for the top itself. */
  path: string;
  magic: string[];
};

function readMagic(typed: string): string[] {
  const { words, signs = '' } = MAGIC.exec(typed)?.groups ?? {};
  const magic = words ? words.split(',') : [...signs].map((sign) => (sign === '/' ? 'top' : 'exclude'));
  const unknown = magic.find((word) => !MAGIC_WORDS.includes(word));
  if (unknown === undefined) return magic;
  throw new MusterError('usage', `"${typed}" asks for "${unknown}", which muster doesn't know.`, {
    hint: `it knows ${listed(MAGIC_WORDS)}`,
  });
}

/** As with git, a relative path starts at the caller's folder. An absolute one may also be in the agent's worktree. */
export async function readPathspecs(
  ctx: Context,
  agent: Agent,
  paths: readonly string[],
): Promise<Pathspec[]> {
  if (paths.length === 0) return [];
  const top = (await findProject(ctx))?.cwd;
  return paths.map((typed) => {
    const magic = readMagic(typed);
    const start = top === undefined || magic.includes('top') ? agent.worktree_path : ctx.cwd;
    const absolute = path.resolve(start, typed.replace(MAGIC, ''));
    const root = [agent.worktree_path, top, agent.checkout].find((each) => each && isInside(each, absolute));
    if (root === undefined || typed === '' || typed.includes('\0')) {
      throw new MusterError('usage', `"${typed}" is not a path in the repository.`, {
        hint: 'give a file, a folder or a pattern, as you would to git',
      });
    }
    return { typed, path: path.relative(root, absolute), magic };
  });
}

export const toGitPathspec = ({ path: file, magic }: Pathspec) => `:(${['top', ...magic].join()})${file}`;
