/**
 * This folder keeps a repository's config from running commands that the user has not seen and trusted. This file is
 * the only way from a project's file to a `Config`.
 */

import { listed, shellWord } from '../../base/text/words.ts';
import { type Config, mergeLayers } from '../../config/load.ts';
import type { Context } from '../context.ts';
import { isCalledByAgent } from './caller.ts';
import { nameOf, questionAbout } from './changes.ts';
import { UntrustedError } from './refusal.ts';
import { GUARDED_KEYS, type GuardedKey, trustedPart } from './settings.ts';
import { grant, readTrustState, type Source, type TrustState } from './trust-state.ts';
import { TRUST_VARIABLE } from './unattended.ts';
import { isUnchangedSince, predatesTrust, trustEarlierProjects } from './upgrade.ts';

/**
 * The keys for which a command stops to ask. The other two are limits, and until one is trusted the user's own
 * applies.
 */
const RUNNING_KEYS = GUARDED_KEYS.filter((key) => key !== 'keepDays' && key !== 'budget');

export function trustCommand({ kind, path }: TrustState): string {
  return kind === 'file' ? `muster trust --config ${shellWord(path)}` : 'muster trust';
}

/**
 * Names the settings but not their values, because a value may be an API key, and this text goes to logs and to
 * models.
 */
export function describeUntrusted({ file, now }: TrustState, keys: readonly GuardedKey[]): string {
  const names = keys.map((key) => (now[key] === undefined ? `the removal of ${nameOf(key)}` : nameOf(key)));
  return `${file} has settings that you have not trusted: ${listed(names)}.`;
}

function refusal(state: TrustState, keys: readonly GuardedKey[], isAgent: boolean): UntrustedError {
  const command = trustCommand(state);
  const lead = isAgent ? 'only the user can allow them, by running this' : 'to read and allow them, run this';
  const hint = `${lead} in ${state.checkout}: ${command}`;
  return new UntrustedError(describeUntrusted(state, keys), command, hint);
}

/** MUSTER_TRUST=1 stands for a `muster trust` that ran before this process began, so it doesn't cover a later edit. */
function isTrustedByVariable(ctx: Context, state: TrustState): boolean {
  if (ctx.env[TRUST_VARIABLE] !== '1' || state.untrusted.length === 0) return false;
  return isUnchangedSince(state, ctx.startedAt ?? Infinity) && !isCalledByAgent(ctx);
}

/** Reads how far `source` is trusted, after recording any trust that it inherits from an earlier release. */
export async function findTrustState(ctx: Context, source: Source): Promise<TrustState> {
  await trustEarlierProjects(ctx);
  const state = await readTrustState(ctx, source);
  return state.untrusted.length > 0 && predatesTrust(ctx, state) ? grant(ctx, state) : state;
}

/** Like `findTrustState`, for a command that runs nothing. MUSTER_TRUST is honoured, but its trust is not stored. */
export async function viewTrustState(ctx: Context, source: Source): Promise<TrustState> {
  const state = await findTrustState(ctx, source);
  return isTrustedByVariable(ctx, state) ? { ...state, untrusted: [] } : state;
}

function configFrom({ layers, untrusted, record }: TrustState): Config {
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
  const state = await findTrustState(ctx, source);
  if (isTrustedByVariable(ctx, state)) return configFrom(grant(ctx, state));
  const needed = state.untrusted.filter((key) => uses.includes(key));
  if (needed.length === 0) return configFrom(state);
  const isAgent = isCalledByAgent(ctx);
  if (!isAgent && (await ctx.askTrust?.(questionAbout(state)))) return configFrom(grant(ctx, state));
  throw refusal(state, needed, isAgent);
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
  const state = await viewTrustState(ctx, source);
  const ignored = state.untrusted.filter((key) => uses.includes(key));
  if (ignored.length > 0)
    ctx.warn(`${describeUntrusted(state, ignored)} They are not used until you run: ${trustCommand(state)}`);
  return configFrom(state);
}
