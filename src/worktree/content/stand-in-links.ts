/**
 * The pattern `node_modules/` ignores a folder but not a link to one. Landing such a link would replace the user's own
 * folder with it, so a link that stands in for a folder which the user's checkout ignores is no work.
 */
import fs from 'node:fs';
import path from 'node:path';
import { ignoring } from '../../base/error.ts';
import { isInside } from '../../base/files.ts';
import { tryGit } from '../../git/git.ts';
import { stampFiles } from '../../git/settings-files.ts';
import type { Worktree } from '../worktree.ts';

/** `stamp` is of the checkout as it was just before it was asked. */
export type LinkVerdict = { link: string; isStandIn: boolean; stamp: string };

/** Covers what git looks at in the checkout on its way to `link`: each folder's rules, and whether it is a link. */
function stampWayTo(checkout: string, link: string, known?: Map<string, string>): string {
  const names = link.split('/');
  const folders = [checkout, ...names.map((_, n) => path.join(checkout, ...names.slice(0, n + 1)))];
  const areLinks = folders.map((folder) =>
    ignoring(['ENOENT', 'ENOTDIR', 'EACCES', 'ELOOP'], () => fs.lstatSync(folder).isSymbolicLink()),
  );
  const rules = folders.map((folder) => path.join(folder, '.gitignore'));
  return `${areLinks} ${stampFiles(rules, known)}`;
}

/** Returns undefined for a link that stays inside the worktree, which is always work. */
export async function judgeLink(worktree: Worktree, link: string): Promise<LinkVerdict | undefined> {
  const { cwd, checkout, env } = worktree;
  const file = path.join(cwd, link);
  const target = ignoring(['ENOENT', 'EINVAL'], () => fs.readlinkSync(file));
  if (!target || isInside(cwd, path.resolve(path.dirname(file), target))) return undefined;
  const stamp = stampWayTo(checkout, link);
  if (!fs.existsSync(checkout)) return { link, isStandIn: false, stamp };
  const asked = await tryGit({ cwd: checkout, env }, ['check-ignore', '--no-index', '--', `./${link}/`]);
  // git can't answer if that path is a link in the user's checkout too. The worktree's link is then no work either.
  return { link, isStandIn: asked.code !== 1, stamp };
}

/** Whether the checkout would still say the same. `known` lets several calls share their reads. */
export const stillHolds = (checkout: string, { link, stamp }: LinkVerdict, known: Map<string, string>) =>
  stampWayTo(checkout, link, known) === stamp;
