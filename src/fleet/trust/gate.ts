/**
 * This folder keeps a repository's config from running commands that the user has not seen and trusted. This file is
 * the only way from a project's file to a `Config`.
 */

import { listed, shellWord } from '../../base/words.ts';
import { type Config, mergeLayers } from '../../config/load.ts';
import type { Context } from '../context.ts';
import { isCalledByAgent } from './caller.ts';
import { nameOf, questionAbout } from './changes.ts';
import { UntrustedError } from './refusal.ts';
import { GUARDED_KEYS, type GuardedKey, trustedPart } from './settings.ts';
import { grant, readStanding, type Source, type Standing } from './standing.ts';
import { TRUST_VARIABLE } from './unattended.ts';
import { isUnchangedSince, predatesTrust, trustEarlierProjects } from './upgrade.ts';

/**
 * The keys for which a command stops to ask. The other two are limits, and until one is trusted the user's own
 * applies.
 */
const RUNNING_KEYS = GUARDED_KEYS.filter((key) => key !== 'keepDays' && key !== 'budget');

export function trustCommand({ kind, path }: Standing): string {
  return kind === 'file' ? `muster trust --config ${shellWord(path)}` : 'muster trust';
}

/**
 * Names the settings but not their values, because a value may be an API key, and this text goes to logs and to
 * models.
 */
export function describeUntrusted({ file, now }: Standing, keys: readonly GuardedKey[]): string {
  const names = keys.map((key) => (now[key] === undefined ? `the removal of ${nameOf(key)}` : nameOf(key)));
  return `${file} has settings that you have not trusted: ${listed(names)}.`;
}

function refusal(standing: Standing, keys: readonly GuardedKey[], isAgent: boolean): UntrustedError {
  const command = trustCommand(standing);
  const lead = isAgent ? 'only the user can allow them, by running this' : 'to read and allow them, run this';
  const hint = `${lead} in ${standing.checkout}: ${command}`;
  return new UntrustedError(describeUntrusted(standing, keys), command, hint);
}

/** MUSTER_TRUST=1 stands for a `muster trust` that ran before this process began, so it doesn't cover a later edit. */
function isTrustedByVariable(ctx: Context, standing: Standing): boolean {
  if (ctx.env[TRUST_VARIABLE] !== '1' || standing.untrusted.length === 0) return false;
  return isUnchangedSince(standing, ctx.startedAt ?? Infinity) && !isCalledByAgent(ctx);
}

/** Reads how far `source` is trusted, after recording any trust that it inherits from an earlier release. */
export async function findStanding(ctx: Context, source: Source): Promise<Standing> {
  await trustEarlierProjects(ctx);
  const standing = await readStanding(ctx, source);
  return standing.untrusted.length > 0 && predatesTrust(ctx, standing) ? grant(ctx, standing) : standing;
}

/** Like `findStanding`, for a command that runs nothing. MUSTER_TRUST is honoured, but its trust is not stored. */
export async function viewStanding(ctx: Context, source: Source): Promise<Standing> {
  const standing = await findStanding(ctx, source);
  return isTrustedByVariable(ctx, standing) ? { ...standing, untrusted: [] } : standing;
}

function configFrom({ layers, untrusted, record }: Standing): Config {
  return mergeLayers({ ...layers, project: trustedPart(layers.project, untrusted, record) });
}

/**
 * Returns the config. If one of the keys in `uses` is untrusted, the user is first asked about all that are. Throws
 * if there is nobody to ask, or if they say no.
 */
export async function passGate(
  ctx: Context,
  source: Source,
  uses: readonly GuardedKey[] = RUNNING_KEYS,
): Promise<Config> {
  const standing = await findStanding(ctx, source);
  if (isTrustedByVariable(ctx, standing)) return configFrom(grant(ctx, standing));
  const needed = standing.untrusted.filter((key) => uses.includes(key));
  if (needed.length === 0) return configFrom(standing);
  const isAgent = isCalledByAgent(ctx);
  if (!isAgent && (await ctx.askTrust?.(questionAbout(standing)))) return configFrom(grant(ctx, standing));
  throw refusal(standing, needed, isAgent);
}

/**
 * Returns the config without asking. An untrusted key has its last trusted value, with a warning if it is one of
 * `uses`.
 */
export async function readTrusted(
  ctx: Context,
  source: Source,
  uses: readonly GuardedKey[],
): Promise<Config> {
  const standing = await viewStanding(ctx, source);
  const ignored = standing.untrusted.filter((key) => uses.includes(key));
  if (ignored.length > 0)
    ctx.warn(
      `${describeUntrusted(standing, ignored)} They are not used until you run: ${trustCommand(standing)}`,
    );
  return configFrom(standing);
}
