/**
 * This folder is the background service: one process for each data folder, which runs the jobs in `jobs.ts` and
 * answers the requests in `requests.ts`. It holds no truth of its own, so it can be killed at any moment. This file is
 * its life: it takes the lock, serves while there is something to watch, and ends.
 */
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { runningBuild } from '../base/build.ts';
import { ignoring, toProblem } from '../base/error.ts';
import { removeAll } from '../base/files.ts';
import { type Lock, tryLock } from '../base/lock.ts';
import type { Context } from '../fleet/context.ts';
import { createFeed } from '../fleet/feed/feed.ts';
import { viewpointOf } from '../fleet/service/environment.ts';
import { writeLog } from '../fleet/service/log.ts';
import { findService, noteFailedStart, writeCard } from '../fleet/service/presence.ts';
import { serviceLock } from '../state/locks.ts';
import { privateSocket } from '../state/private-socket.ts';
import { timestamp } from '../state/record.ts';
import { agentsReader } from '../state/store.ts';
import type { Request, Service } from './job.ts';
import { hasWork, JOBS } from './jobs.ts';
import { makeWay } from './make-way.ts';
import { createProblems } from './problems.ts';
import { REQUESTS } from './requests.ts';
import { serveRequests } from './socket.ts';
import { supervise } from './supervise.ts';

const TICK_MS = 500;
/** How long the jobs get to end. Whatever they leave is finished later, as after a crash. */
const GRACE_MS = 4000;

/** The reasons to end. After some the service starts over, if there is work by then. */
const ENDINGS = {
  told: { because: 'it was told to', mayStartOver: false },
  deleted: { because: 'its files were deleted', mayStartOver: false },
  swept: { because: 'its socket was swept from /tmp', mayStartOver: true },
  idle: { because: 'there is nothing to watch', mayStartOver: true },
};

type Ending = (typeof ENDINGS)[keyof typeof ENDINGS];

/** Opens the socket, and writes the card that leads to it. Without a socket the jobs can still run. */
async function listen(
  ctx: Context,
  service: Service,
  requests: Record<string, Request>,
): Promise<string | undefined> {
  try {
    const socket = privateSocket(ctx.paths, ctx.paths.service, 'socket');
    await serveRequests(ctx, service, requests, socket);
    writeCard(ctx.paths, {
      pid: process.pid,
      socket,
      build: runningBuild().stamp,
      viewpoint: viewpointOf(ctx.env),
      tmuxDir: ctx.env.TMUX_TMPDIR,
      startedAt: timestamp(),
    });
    return socket;
  } catch (error) {
    service.report("Can't open the socket", error);
    return undefined;
  }
}

/** Returns a function that logs a message, unless it is the same as the last. */
function createLog({ paths }: Context): Service['log'] {
  let last: string | undefined;
  return (message) => {
    if (message !== last) writeLog(paths, message);
    last = message;
  };
}

/** Serves until there is a reason to end. */
async function serve(outer: Context, lock: Lock, requests: Record<string, Request>): Promise<Ending> {
  const { paths } = outer;
  const closing = new AbortController();
  const log = createLog(outer);
  const ctx = { ...outer, isService: true, signal: closing.signal, progress() {}, warn: log };
  const service: Service = { feed: createFeed(ctx), log, ...createProblems(log) };
  const jobs = JOBS.map((job) => supervise(ctx, service, job));
  const currentAgents = agentsReader(paths);

  const { version, id } = runningBuild().stamp;
  log(`Started as pid ${process.pid}: muster ${version}, build ${id}.`);
  const socket = await listen(ctx, service, requests);
  const borrowedDir = socket && path.dirname(socket) !== paths.service ? path.dirname(socket) : undefined;
  removeAll(paths.serviceStarting);

  function tend(): Ending | undefined {
    if (!lock.isHeld() || (socket && !fs.existsSync(paths.serviceCard))) return ENDINGS.deleted;
    if (socket && !fs.existsSync(socket)) return borrowedDir ? ENDINGS.swept : ENDINGS.deleted;
    const agents = currentAgents();
    const isBusy = jobs.map((job) => job.tend(agents)).includes(true);
    return isBusy || agents.length > 0 ? undefined : ENDINGS.idle;
  }

  try {
    let ending = tend();
    while (!ending)
      ending = await sleep(TICK_MS, undefined, { signal: outer.signal }).then(tend, () => ENDINGS.told);
    log(`Ending, because ${ending.because}.`);
    return ending;
  } finally {
    closing.abort();
    await Promise.race([Promise.all(jobs.map((job) => job.end())), sleep(GRACE_MS)]);
    if (socket && lock.isHeld()) removeAll(paths.serviceCard);
    if (borrowedDir) ignoring(['ENOENT', 'ENOTEMPTY'], () => fs.rmdirSync(borrowedDir));
  }
}

/**
 * Runs as the service while there is something to watch. Returns at once if another process is the service. `printing`
 * adds the requests that print as a command would, which belong to a layer above this one.
 */
export async function runService(ctx: Context, printing: Record<string, Request>): Promise<void> {
  try {
    await makeWay(ctx);
    // The question is asked again after the lock is released, because a command that brought work just before then
    // found the lock held and started no service.
    while (!ctx.signal.aborted && hasWork(ctx)) {
      const lock = await tryLock(serviceLock(ctx.paths));
      // The process that has the lock says when it is ready.
      if (!lock && !findService(ctx.paths)?.card) return;
      if (!lock) break;
      const ending = await serve(ctx, lock, { ...REQUESTS, ...printing }).finally(lock.release);
      if (!ending.mayStartOver) return;
    }
    removeAll(ctx.paths.serviceStarting);
  } catch (error) {
    writeLog(ctx.paths, `Can't go on: ${toProblem(error).message}`);
    noteFailedStart(ctx.paths);
  }
}
