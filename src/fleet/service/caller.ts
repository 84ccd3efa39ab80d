/** Lets the service act later as the command that asked for something would have acted. */
import path from 'node:path';
import * as z from 'zod';
import { makePrivateDir, parseJson, readIfExists, writeAtomic } from '../../base/files.ts';
import { resolvePaths } from '../../state/paths.ts';
import type { Context } from '../context.ts';

const VERSION = 1;

const variablesSchema = z.record(z.string(), z.string());

/** An agent that the first release queued has just the variables in its file. */
const storedSchema = z.union([
  z.object({ version: z.literal(VERSION), env: variablesSchema }).transform(({ env }) => env),
  variablesSchema,
]);

/** Stores the caller's environment in a private file. It can hold keys, so delete the file once the work is done. */
export function leaveEnvironment(ctx: Context, file: string, { durable } = { durable: true }): void {
  makePrivateDir(path.dirname(file));
  writeAtomic(file, JSON.stringify({ version: VERSION, env: ctx.env }), { durable });
}

/**
 * Returns `ctx` with the environment that was left in `file`, or undefined if the file is missing, damaged or of a later
 * version. MUSTER_TRUST is dropped, because it spoke for the config of that moment, which may have changed since.
 */
export function asCaller(ctx: Context, file: string): Context | undefined {
  const env = parseJson(storedSchema, readIfExists(file));
  if (!env) return undefined;
  const { home, userConfig } = resolvePaths(env);
  const paths = { ...ctx.paths, home, userConfig };
  return { ...ctx, env: { ...env, MUSTER_TRUST: undefined }, paths, askTrust: undefined };
}
