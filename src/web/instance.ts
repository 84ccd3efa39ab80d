/** A data folder has at most one server. This file records that server, finds it and stops it. */

import path from 'node:path';
import * as z from 'zod';
import { ignoring, MusterError } from '../base/error.ts';
import { parseJson, readIfExists, removeAll, writeAtomic } from '../base/files.ts';
import { withLock } from '../base/lock.ts';
import { poll } from '../base/poll.ts';
import { system } from '../base/system/index.ts';
import type { Context } from '../fleet/context.ts';
import { webLock } from '../state/locks.ts';
import { pageUrl } from './address.ts';
import { readToken, tokenFile } from './token.ts';

/** SIGTERM won't do, because it gives any muster command only seconds to finish what it has begun. */
export const STOP_SIGNAL = 'SIGUSR2';

const STOP_MINUTES = 10;

const recordSchema = z.object({
  version: z.literal(1),
  pid: z.int().positive(),
  /** When the process started, which tells the server from a later process with the same pid. */
  birth: z.string(),
  address: z.string(),
  port: z.int(),
  roots: z.array(z.string()),
});

type Instance = z.infer<typeof recordSchema>;

export type Serving = { running: true; url: string } & Omit<Instance, 'version' | 'birth'>;

const recordFile = ({ paths }: Context) => path.join(paths.data, 'web.json');

function birthOf(pid: number): string | undefined {
  const found = system.inspectProcess(pid);
  return found && `${found.started} ${system.startedSince()}`.trim();
}

const isRunning = ({ pid, birth }: Instance) => birthOf(pid) === birth;

export function readInstance(ctx: Context): Instance | undefined {
  const text = readIfExists(recordFile(ctx));
  if (!parseJson(z.object({ version: z.number().gt(1) }), text)) return parseJson(recordSchema, text);
  throw new MusterError('failed', `${recordFile(ctx)} was written by a newer muster.`, {
    hint: 'use that one, or delete the file if its server has ended',
  });
}

function findInstance(ctx: Context): Instance | undefined {
  const instance = readInstance(ctx);
  return instance && isRunning(instance) ? instance : undefined;
}

/** Runs `listen` unless there is a server already, and records this process as the server. */
export function becomeInstance<T extends Pick<Instance, 'address' | 'port' | 'roots'>>(
  ctx: Context,
  listen: () => Promise<T>,
): Promise<T> {
  return withLock(
    webLock(ctx.paths),
    async () => {
      const other = findInstance(ctx);
      if (other) {
        throw new MusterError(
          'failed',
          `muster web is already running, on port ${other.port} (pid ${other.pid}).`,
          {
            hint: 'get its address with: muster web status; or end it first: muster web stop',
          },
        );
      }
      const server = await listen();
      const record = { ...server, version: 1, pid: process.pid, birth: birthOf(process.pid) };
      writeAtomic(recordFile(ctx), JSON.stringify(recordSchema.parse(record)));
      return server;
    },
    { signal: ctx.signal },
  );
}

export function leaveInstance(ctx: Context): void {
  if (readInstance(ctx)?.pid === process.pid) removeAll(recordFile(ctx));
}

export function webStatus(ctx: Context): Serving | { running: false } {
  const instance = findInstance(ctx);
  if (!instance) return { running: false };
  const { pid, address, port, roots } = instance;
  const token = readToken(ctx);
  if (token) return { running: true, url: pageUrl(address, port, token), pid, address, port, roots };
  throw new MusterError('failed', `The server is running, but its token is no longer in ${tokenFile(ctx)}.`, {
    hint: 'start it again: muster web stop && muster web',
  });
}

/** Asks the server to end, and waits while it finishes what it has begun. It is never forced. */
export async function stopWeb(ctx: Context): Promise<{ stopped: boolean; pid: number | null }> {
  const instance = findInstance(ctx);
  if (!instance) return { stopped: false, pid: null };
  const { pid } = instance;
  ignoring(['ESRCH'], () => process.kill(pid, STOP_SIGNAL));
  const notice = setTimeout(() => ctx.progress('Waiting for the server to finish what it has begun'), 1000);
  const hasEnded = await poll(() => !isRunning(instance), {
    timeoutMs: STOP_MINUTES * 60_000,
    everyMs: 250,
    signal: ctx.signal,
  }).finally(() => clearTimeout(notice));
  if (hasEnded) return { stopped: true, pid };
  throw new MusterError(
    'timeout',
    `The server is still busy after ${STOP_MINUTES} minutes, and ends when it is done.`,
    {
      hint: `to interrupt it: kill ${pid}`,
    },
  );
}
