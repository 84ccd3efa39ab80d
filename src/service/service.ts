/**
 * This folder is the background service: one process for each data folder, which runs the jobs in `jobs.ts` and
 * answers the requests in `requests.ts`. It holds no truth of its own, so it can be killed at any moment. This file is
 * its life: it takes the lock, serves while there is something to watch, and ends.
 */
import fs from 'node:fs';
import path from 'node:path';
import { runningBuild } from '../base/build.ts';
import { ignoring, toProblem } from '../base/error.ts';
import { makePrivateDir, removeAll } from '../base/files.ts';
import { type Lock, tryLock } from '../base/lock.ts';
import { repeat } from '../base/poll.ts';
import type { Context } from '../fleet/context.ts';
import { createFeed } from '../fleet/feed/feed.ts';
import { exchange } from '../fleet/service/client.ts';
import { isOutdated, seemsHung } from '../fleet/service/ensure.ts';
import { viewpointOf } from '../fleet/service/environment.ts';
import { findService, writeCard } from '../fleet/service/presence.ts';
import { stopService } from '../fleet/service/stop.ts';
import { serviceLock } from '../state/locks.ts';
import { privateSocket } from '../state/private-socket.ts';
import { agentsReader } from '../state/store.ts';
import type { Service } from './job.ts';
import { hasWork, JOBS } from './jobs.ts';
import { writeLog } from './log.ts';
import { createProblems } from './problems.ts';
import { REQUESTS } from './requests.ts';
import { serveRequests } from './socket.ts';
import { supervise } from './supervise.ts';

const TICK_MS = 500;

/** Ends a service of an older build, or one that has hung. */
async function makeWay(ctx: Context): Promise<void> {
  const other = findService(ctx.paths);
  if (!other?.isOurs) return;
  const isOld = isOutdated(other);
  // A heartbeat is also late just after the machine wakes, so the service gets a chance to answer.
  if (!isOld && (!seemsHung(other) || (await exchange(other, { name: 'status' })))) return;
  writeLog(ctx.paths, `Replacing pid ${other.pid}, which ${isOld ? 'is of an older build' : 'has hung'}.`);
  await stopService(ctx.paths, other);
}

/** Serves until there is a reason to end, and logs that reason. */
async function serve(outer: Context, lock: Lock): Promise<void> {
  const { paths } = outer;
  const ending = new AbortController();
  const log = (message: string) => writeLog(paths, message);
  const ctx = { ...outer, isService: true, signal: ending.signal, progress() {}, warn: log };
  const service: Service = { feed: createFeed(ctx), log, ...createProblems(log) };
  const jobs = JOBS.map((job) => supervise(ctx, service, job));
  const currentAgents = agentsReader(paths);
  const socket = privateSocket(paths, paths.service, 'service');

  function reasonToEnd(): string | undefined {
    if (outer.signal.aborted) return 'it was told to';
    if (!lock.isHeld()) return 'its lock is gone';
    if (!fs.existsSync(socket) || !fs.existsSync(paths.serviceCard)) return 'its files were deleted';
    const agents = currentAgents();
    const isBusy = jobs.map((job) => job.tend(agents)).includes(true);
    return isBusy || agents.length > 0 ? undefined : 'there is nothing to watch';
  }
  async function tick(): Promise<void> {
    const reason = reasonToEnd();
    if (!reason) return;
    log(`Ending, because ${reason}.`);
    ending.abort();
  }

  try {
    await serveRequests(ctx, service, REQUESTS, socket);
    const build = runningBuild().stamp;
    const startedAt = new Date().toISOString();
    writeCard(paths, { pid: process.pid, socket, build, viewpoint: viewpointOf(ctx.env), startedAt });
    log(`Started as pid ${process.pid}: muster ${build.version}, build ${build.id}.`);
    outer.signal.addEventListener('abort', tick, { signal: ctx.signal });
    await repeat(tick, TICK_MS, ctx.signal);
  } finally {
    ending.abort();
    await Promise.all(jobs.map((job) => job.end()));
    if (lock.isHeld()) removeAll(paths.serviceCard);
    if (path.dirname(socket) !== paths.service)
      ignoring(['ENOENT', 'ENOTEMPTY'], () => fs.rmdirSync(path.dirname(socket)));
  }
}

/** Runs as the service while there is something to watch. Returns at once if another process is the service. */
export async function runService(ctx: Context): Promise<void> {
  try {
    await makeWay(ctx);
    // The question is asked again after the lock is released, because a command that brought work just before then
    // found the lock held and started no service.
    while (!ctx.signal.aborted && hasWork(ctx)) {
      const lock = await tryLock(serviceLock(ctx.paths));
      if (!lock) return;
      makePrivateDir(ctx.paths.service);
      await serve(ctx, lock).finally(lock.release);
    }
  } catch (error) {
    writeLog(ctx.paths, `Can't go on: ${toProblem(error).message}`);
  }
}
