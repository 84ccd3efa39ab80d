/**
 * Follows what a result about a repository depends on. The feed tells of the agents and their work. At each of its
 * readings the other inputs are stamped, which costs far less than working the result out again.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { whyUnfinished } from '../../agents/outcome.ts';
import { toError, toProblem } from '../../base/error.ts';
import { lstatIfExists } from '../../base/files.ts';
import { latestOnly } from '../../base/poll.ts';
import { tryGit } from '../../git/git.ts';
import { historyOf } from '../../state/history.ts';
import type { Agent } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import { resultsDir } from '../checks/stored-results.ts';
import type { Context } from '../context.ts';
import { followFleet } from '../feed/follow.ts';
import type { FeedStatus, FleetUpdate } from '../feed/update.ts';
import { openProject, type Project } from '../project.ts';
import { configSources } from '../trust/sources.ts';
import { readTrustState } from '../trust/trust-state.ts';

/** `workVersion` differs whenever the agent's work may. */
export type Followed = FeedStatus & { workVersion: string };

/** The feed can't vouch for work on a host, so that counts as changed this often. */
const UNWATCHED_WORK_MS = 3000;
/** So do the ignored files that are copied into a trial, which are too many to stamp at each reading. */
const COPIES_MS = 10_000;
/** A folder that changed this recently could change again without its time moving. */
const SETTLED_MS = 100;
const LEAST_REST_MS = 100;

const every = (periodMs: number) => Math.floor(Date.now() / periodMs);

/** This suits a folder whose files are only ever added, replaced or removed, and never written in place. */
function stampFolder(folder: string): number | undefined {
  const changedAt = lstatIfExists(folder)?.ctimeMs;
  return changedAt !== undefined && Math.abs(Date.now() - changedAt) < SETTLED_MS ? Date.now() : changedAt;
}

async function stampSettings(ctx: Context, { checkout, gitDir }: Project): Promise<unknown> {
  const agents = readAgents(ctx.paths).filter(({ git_dir }) => git_dir === gitDir);
  return Promise.all(
    configSources(checkout, agents).map((source) =>
      readTrustState(ctx, source).then(({ layers, now, untrusted }) => [layers, now, untrusted], toProblem),
    ),
  );
}

/** Each gives a value that differs whenever its input has changed. */
const STAMPS = {
  target: async (_, project) =>
    (await tryGit(project, ['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD'])).stdout,
  settings: stampSettings,
  copies: () => every(COPIES_MS),
  history: (ctx, { gitDir }) => stampFolder(historyOf(ctx.paths, gitDir).dir),
  results: (ctx, { gitDir }) => stampFolder(resultsDir(ctx, gitDir)),
} satisfies Record<string, (ctx: Context, project: Project) => unknown>;

export type Dependencies = {
  inputs: (keyof typeof STAMPS)[];
  /** Chooses the agents on whose work and outcome the result depends. */
  agents?: (agent: Agent) => boolean;
  /** Is given a function to call whenever something else has changed that the result depends on. */
  listen?(onChange: () => void, signal: AbortSignal): void;
};

function pickFollowed({ statuses, works }: FleetUpdate, isWanted: Dependencies['agents']): Followed[] {
  const versions = new Map(works.map(({ id, version }) => [id, version]));
  return statuses
    .filter(({ agent }) => isWanted?.(agent))
    .map((seen) => ({
      ...seen,
      workVersion: versions.get(seen.agent.id) ?? String(every(UNWATCHED_WORK_MS)),
    }));
}

/**
 * Calls `refresh` at first and whenever a dependency may have changed, until it rejects or the context's signal
 * aborts. Stamps are taken before each call, so a change during one brings on another.
 */
export async function followRepository(
  ctx: Context,
  { inputs, agents, listen }: Dependencies,
  refresh: (followed: Followed[]) => Promise<void>,
): Promise<void> {
  const project = await openProject(ctx);
  const failed = new AbortController();
  const signal = AbortSignal.any([ctx.signal, failed.signal]);
  let latest: FleetUpdate | undefined;
  let otherChanges = 0;
  let lastStamp: string | undefined;

  async function refreshIfDue(): Promise<void> {
    if (!latest || signal.aborted) return;
    if (latest.problem) throw toError(latest.problem);
    const begun = performance.now();
    const followed = pickFollowed(latest, agents);
    const stamp = JSON.stringify([
      otherChanges,
      followed.map((each) => [each.agent.id, each.agent.phase, each.workVersion, whyUnfinished(each)]),
      await Promise.all(inputs.map((input) => STAMPS[input](ctx, project))),
    ]);
    if (stamp !== lastStamp) await refresh(followed);
    lastStamp = stamp;
    // Resting for as long as it took keeps busy agents from having git run without a break.
    await sleep(Math.max(LEAST_REST_MS, performance.now() - begun), undefined, { signal }).catch(() => {});
  }

  const look = latestOnly<void>(() => refreshIfDue().catch((error) => failed.abort(error)));
  listen?.(() => {
    otherChanges++;
    look();
  }, signal);
  const wanted = agents ? { gitDir: project.gitDir, rows: { usage: false } } : { ids: [] };
  await followFleet({ ...ctx, signal }, wanted, (update) => {
    latest = update;
    look();
  });
  failed.signal.throwIfAborted();
}
