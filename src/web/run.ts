/** Starts the server, in this process or in a background process of its own. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import * as z from 'zod';
import { MusterError, type Problem, toError, toProblem } from '../base/error.ts';
import { lstatIfExists, realPathIfExists } from '../base/files.ts';
import { backgroundCommand } from '../fleet/background-job.ts';
import type { Context } from '../fleet/context.ts';
import { parseInput } from '../fleet/input.ts';
import { findProject } from '../fleet/project.ts';
import {
  DEFAULT_ADDRESS,
  DEFAULT_PORT,
  explainListening,
  isLoopback,
  namesOf,
  pageUrl,
  parseAddress,
} from './address.ts';
import { becomeInstance, leaveInstance, type Serving, STOP_SIGNAL } from './instance.ts';
import { obtainToken } from './token.ts';

const settingsSchema = z.object({
  address: z.string(),
  port: z.int(),
  roots: z.array(z.string()),
  newToken: z.boolean(),
});

type Settings = z.infer<typeof settingsSchema>;

export type WebFlags = { port?: number; host?: string; root?: string[]; newToken?: boolean };

/** What a background server tells the command that started it. */
type Report = { warnings: string[] } & ({ serving: Serving } | { problem: Problem });

const MAX_PORT = 65_535;

function realFolder(ctx: Context, typed: string): string {
  const real = typed === '' ? undefined : realPathIfExists(path.resolve(ctx.cwd, typed));
  if (real && lstatIfExists(real)?.isDirectory()) return real;
  throw new MusterError('usage', `"${typed}" is not a folder.`, { hint: 'give --root a folder that exists' });
}

export async function settingsFrom(ctx: Context, flags: WebFlags): Promise<Settings> {
  const { port = DEFAULT_PORT, host = DEFAULT_ADDRESS, newToken = false } = flags;
  if (port > MAX_PORT)
    throw new MusterError('usage', `There is no port ${port}.`, { hint: `give one up to ${MAX_PORT}` });
  const address = parseAddress(host);
  const folders = flags.root ?? [(await findProject(ctx))?.checkout ?? ctx.cwd];
  const roots = [...new Set(folders.map((folder) => realFolder(ctx, folder)))];
  if (!isLoopback(address)) {
    ctx.warn(
      `On ${address} other machines can reach the page, and nothing is encrypted: whoever sees the token pass can run commands as you. An SSH tunnel is safer.`,
    );
  }
  return { address, port, roots, newToken };
}

/** Serves until it is stopped or interrupted. `muster web stop` lets the calls that are under way finish. */
export async function runWeb(
  ctx: Context,
  settings: Settings,
  onServing: (serving: Serving) => void,
): Promise<void> {
  const { address, roots } = settings;
  const { serveWeb } = await import('./server.ts');
  const closed = new AbortController();
  const signal = AbortSignal.any([ctx.signal, closed.signal]);
  // The listener is never removed, because without one a second stop signal would kill the process.
  const stopped = new Promise((resolve) => process.on(STOP_SIGNAL, resolve));
  let server: Awaited<ReturnType<typeof serveWeb>> | undefined;
  try {
    const { port, token } = await becomeInstance(ctx, async () => {
      const token = obtainToken(ctx, { replace: settings.newToken });
      const options = { ...settings, token, names: namesOf(address) };
      server = await serveWeb({ ...ctx, signal }, options).catch((error) => {
        throw explainListening(error, address, settings.port);
      });
      return { address, port: server.port, roots, token };
    });
    onServing({ running: true, url: pageUrl(address, port, token), pid: process.pid, address, port, roots });
    if (!signal.aborted) await Promise.race([stopped, once(signal, 'abort')]);
  } finally {
    await server?.close();
    closed.abort();
    if (server) leaveInstance(ctx);
  }
}

/** Returns once the background server is serving, or throws the error that kept it from starting. */
export async function startWebInBackground(ctx: Context, settings: Settings): Promise<Serving> {
  const { place, file, args } = backgroundCommand(ctx, ['web', JSON.stringify(settings)]);
  const child = spawn(file, args, { ...place, detached: true, stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
  const [report]: (Report | undefined)[] = await Promise.race([
    once(child, 'message', { signal: ctx.signal }),
    once(child, 'disconnect'),
  ]).finally(() => {
    if (child.connected) child.disconnect();
    child.unref();
  });
  if (!report) {
    throw new MusterError('failed', 'The server ended before it was serving.', {
      hint: 'to see why, run it without --background',
    });
  }
  for (const warning of report.warnings) ctx.warn(warning);
  if ('serving' in report) return report.serving;
  throw toError(report.problem);
}

/** Runs in the process that `startWebInBackground` starts, and reports back to it once. */
export async function runWebJob(ctx: Context, settings: string): Promise<void> {
  let warnings: string[] | undefined = [];
  function report(outcome: { serving: Serving } | { problem: Problem }): void {
    // A failure to send is ignored: the server keeps running even if the command that started it has ended.
    if (warnings) process.send?.({ ...outcome, warnings } satisfies Report, () => {});
    warnings = undefined;
  }
  const here = { ...ctx, warn: (message: string) => void warnings?.push(message) };
  await runWeb(here, parseInput(settingsSchema, JSON.parse(settings)), (serving) =>
    report({ serving }),
  ).catch((error) => report({ problem: toProblem(error) }));
}
