/** How an agent stands to its base branch. git is asked only when the agent's last commit or the base has moved. */
import path from 'node:path';
import * as z from 'zod';
import type { Place } from '../../base/env.ts';
import { changedPaths } from '../../git/diff.ts';
import { countCommits } from '../../git/refs.ts';
import { readLedger } from '../../state/ledger.ts';
import type { Agent } from '../../state/record.ts';
import { remembered } from '../../worktree/remembered.ts';
import { metadataFile } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { findAbsorbing } from './lineage/fate.ts';
import { findOwnCommit } from './merged-by-hand.ts';

export type Standing = {
  /** How many commits of its base the agent lacks. It is undefined if the agent has no base branch. */
  behind: number | undefined;
  /** The git operation, such as a merge, that the agent's worktree is in the middle of. */
  unfinished: string | undefined;
  /** Whether the agent has had work, and all of it has reached its base. */
  landed: boolean;
};

type Subject = Pick<Standing, 'unfinished'> & {
  head: string;
  /** The commit that the base branch is at. */
  tip: string | undefined;
  /** The work is the change to `paths` since the commit `base`. */
  base: string;
  paths: readonly string[];
  isCommitted: boolean;
};

const cacheFile = (ctx: Context, agent: Agent, name: string) =>
  path.join(metadataFile(ctx, agent, 'git'), `${name}.json`);

/** The counts under way. Agents that started together share a commit, and are measured together. */
const counting = new Map<string, Promise<number>>();

/** Counts the commits of the base branch, which is at `tip`, that `head` lacks. */
export async function countBehind(
  ctx: Context,
  at: Place,
  agent: Agent,
  head: string,
  tip: string | undefined,
) {
  if (tip === undefined) return undefined;
  if (head === tip) return 0;
  const key = `${head} ${tip}`;
  return remembered(cacheFile(ctx, agent, 'behind'), key, z.int(), () => {
    const pending = counting.get(key) ?? countCommits(at, head, tip).finally(() => counting.delete(key));
    counting.set(key, pending);
    return pending;
  });
}

/** Whether the user has brought the agent's commits to the base without muster: by a merge, a squash or a rebase. */
async function wasMerged(ctx: Context, at: Place, agent: Agent, subject: Subject, tip: string) {
  const { head, base, paths } = subject;
  if (paths.length > 0) {
    if (base === tip) return false;
    const onBase = new Set(await changedPaths(at, base, tip));
    if (!paths.every((file) => onBase.has(file))) return false;
    return (await findAbsorbing(at, { base, work: head }, tip)) !== undefined;
  }
  const trail = { ledger: readLedger(ctx.paths, agent.id), start: agent.base_commit, head, base };
  return (await findOwnCommit(at, trail, tip)) !== undefined;
}

export async function readStanding(
  ctx: Context,
  at: Place,
  agent: Agent,
  subject: Subject,
): Promise<Standing> {
  const { head, tip, base, paths, unfinished, isCommitted } = subject;
  const isCheckpointed = !unfinished && paths.length === 0 && agent.landing !== undefined;
  if (tip === undefined) return { behind: undefined, unfinished, landed: isCheckpointed };
  const mayBeMerged =
    !unfinished && !isCheckpointed && head !== agent.base_commit && (isCommitted || paths.length === 0);
  const [behind, isMerged] = await Promise.all([
    base === tip && !unfinished ? 0 : countBehind(ctx, at, agent, head, tip),
    mayBeMerged &&
      remembered(cacheFile(ctx, agent, 'merged'), `${head} ${tip} ${base} ${paths.length}`, z.boolean(), () =>
        wasMerged(ctx, at, agent, subject, tip),
      ),
  ]);
  return { behind, unfinished, landed: isCheckpointed || isMerged };
}
