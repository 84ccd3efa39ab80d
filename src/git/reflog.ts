import * as z from 'zod';
import type { Place } from '../base/env.ts';
import { splitLines, tryGit } from './git.ts';
import { STAMP_FORMAT } from './graph.ts';
import { branchRef } from './refs.ts';

const objectId = z.string().regex(/^[0-9a-f]{40,64}$/);

export const reflogEntrySchema = z.object({
  /** Where the ref pointed afterwards. */
  commit: objectId,
  parents: z.array(objectId),
  /** The commit's author and author date, in `STAMP_FORMAT`. */
  stamp: z.string(),
  subject: z.string(),
  /** When the ref moved, in seconds since 1970. */
  at: z.number(),
  /** git's words for what moved it, such as `merge main: Fast-forward`. */
  message: z.string(),
});

export type ReflogEntry = z.infer<typeof reflogEntrySchema>;

/** Lists where a ref has been, oldest first. The list is empty if the ref has no reflog, or doesn't exist. */
export async function readReflog(at: Place, ref: string): Promise<ReflogEntry[]> {
  const format = ['%H', '%P', STAMP_FORMAT, '%s', '%gd', '%gs'].join('%x00');
  const flags = ['--walk-reflogs', '--no-show-signature', '--date=unix', '--encoding=UTF-8'];
  const { stdout } = await tryGit(at, ['log', ...flags, `--format=${format}`, '--end-of-options', ref, '--']);
  return splitLines(stdout)
    .map((line) => {
      const [commit = '', parents = '', stamp = '', subject = '', selector = '', message = ''] =
        line.split('\0');
      const time = Number(/@\{(\d+)\}$/.exec(selector)?.[1] ?? 0);
      return { commit, parents: parents.split(' ').filter(Boolean), stamp, subject, at: time, message };
    })
    .filter(({ commit, parents }) => [commit, ...parents].every((id) => /^[0-9a-f]+$/.test(id)))
    .reverse();
}

/** Lists the branches that have had the name `former` at some time after `since`, which is in seconds since 1970. */
export async function branchesRenamedFrom(at: Place, former: string, since: number): Promise<string[]> {
  const flags = ['--walk-reflogs', '--branches', '--no-show-signature', '--date=unix', '--format=%gD'];
  const search = ['--fixed-strings', `--grep-reflog=Branch: renamed ${branchRef(former)} to `];
  const { stdout } = await tryGit(at, ['log', ...flags, ...search, '--']);
  return splitLines(stdout).flatMap((selector) => {
    const [, branch, time] = /^(.+)@\{(\d+)\}$/.exec(selector) ?? [];
    return branch !== undefined && Number(time) >= since ? branch : [];
  });
}
