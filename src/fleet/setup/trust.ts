import path from 'node:path';
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import type { Setting } from '../../state/trust.ts';
import { readTrust, writeTrust } from '../../state/trust.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { openProject } from '../project.ts';
import { isCalledByAgent } from '../trust/caller.ts';
import { listSettings, questionAbout } from '../trust/changes.ts';
import { findTrustState } from '../trust/gate.ts';
import { grant } from '../trust/trust-state.ts';

const trustInput = z.object({
  config: z.string().optional(),
  dryRun: z.boolean().default(false),
  yes: z.boolean().default(false),
});

export type Trust = {
  file: string;
  /** Whether all of the settings are trusted now. */
  trusted: boolean;
  /** Whether it was this command that trusted them. */
  granted: boolean;
  /** The settings as they stood before this command. */
  settings: Setting[];
};

/** Trusts the project's settings as they are now. Where there is someone to ask, they are asked first. */
export async function trustProject(ctx: Context, input: z.input<typeof trustInput>): Promise<Trust> {
  const { config, dryRun, yes } = parseInput(trustInput, input);
  const { checkout } = await openProject(ctx);
  if (!dryRun && isCalledByAgent(ctx)) {
    throw new MusterError(
      'usage',
      "An agent, or a command that muster runs, can't trust a project's settings.",
      {
        hint: `the user can, by running muster trust in their own terminal, in ${checkout}`,
      },
    );
  }
  const file = config === undefined ? undefined : path.resolve(ctx.cwd, config);
  const state = await findTrustState(ctx, { checkout, file });
  const trusted = state.untrusted.length === 0;
  const found = { file: state.file, trusted, granted: false, settings: listSettings(state) };
  if (trusted || dryRun) return found;
  if (!yes && ctx.askTrust && !(await ctx.askTrust(questionAbout(state))))
    throw new MusterError('failed', 'Nothing was trusted.');
  grant(ctx, state);
  return { ...found, trusted: true, granted: true };
}

export type Revoked = { repository: string; revoked: boolean };

/** Takes back all trust in this repository: its checkouts' files, and those that `--config` named. */
export async function revokeTrust(ctx: Context): Promise<Revoked> {
  const { checkout, gitDir } = await openProject(ctx);
  // This lookup records any trust that is inherited from an earlier release, which would otherwise come back after the
  // revoking. A faulty config file inherits none, so its error is ignored.
  await findTrustState(ctx, { checkout }).catch(() => undefined);
  const records = readTrust(ctx.paths, gitDir).filter(({ revoked }) => !revoked);
  for (const record of records) writeTrust(ctx.paths, gitDir, { ...record, revoked: true });
  return { repository: checkout, revoked: records.length > 0 };
}
