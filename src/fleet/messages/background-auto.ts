/** `muster auto --background` and `--off`. The service does the answering, in src/service/auto-job.ts. */
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { poll } from '../../base/poll.ts';
import {
  type BackgroundAuto,
  forgetBackgroundAuto,
  listBackgroundAuto,
  storeBackgroundAuto,
} from '../../state/background-auto.ts';
import { timestamp } from '../../state/record.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { openProject, readConfig } from '../project.ts';
import { ensureService } from '../service/ensure.ts';
import { findService } from '../service/presence.ts';
import { isCalledByAgent } from '../trust/caller.ts';

const SERVICE_START_MS = 10_000;

export const autoOnInput = z.object({ strict: z.boolean().default(false) });
export const autoOffInput = z.object({ all: z.boolean().default(false) });

export type AutoSetting = { repository: string; strict: boolean; since: string };

const toSetting = ({ checkout, strict, since }: BackgroundAuto): AutoSetting => ({
  repository: checkout,
  strict,
  since,
});

export const listAutoSettings = (ctx: Context) => listBackgroundAuto(ctx.paths).map(toSetting);

/** Has the service answer the requests of this repository's agents, present and future. */
export async function turnAutoOn(ctx: Context, input: z.input<typeof autoOnInput>): Promise<AutoSetting> {
  const { strict } = parseInput(autoOnInput, input);
  const { gitDir, checkout, agents } = await openProject(ctx);
  if (isCalledByAgent(ctx)) {
    throw new MusterError('usage', "An agent can't turn on the answering of its own requests.", {
      hint: `only the user can, by running this in ${checkout}: muster auto --background`,
    });
  }
  // A mistake in the rules is reported now, while someone is there to read it.
  await readConfig(ctx);
  const setting = { gitDir, checkout, strict, rulesFile: ctx.paths.userConfig, since: timestamp(Date.now()) };
  storeBackgroundAuto(ctx.paths, setting);
  if (agents.length > 0) await awaitService(ctx);
  return toSetting(setting);
}

async function awaitService(ctx: Context): Promise<void> {
  ensureService(ctx);
  if (await poll(() => findService(ctx.paths)?.card, { timeoutMs: SERVICE_START_MS, signal: ctx.signal }))
    return;
  throw new MusterError(
    'failed',
    "auto is on, but the service hasn't started, so nothing is being answered.",
    {
      hint: 'muster doctor says why; until then, muster auto answers for as long as it is open',
    },
  );
}

/** Returns the settings that were on. */
export async function turnAutoOff(ctx: Context, input: z.input<typeof autoOffInput>): Promise<AutoSetting[]> {
  const { all } = parseInput(autoOffInput, input);
  const project = all
    ? undefined
    : await openProject(ctx, 'go to your project, or add -a for all repositories');
  const settings = listBackgroundAuto(ctx.paths).filter(({ gitDir }) => all || gitDir === project?.gitDir);
  for (const { gitDir } of settings) forgetBackgroundAuto(ctx.paths, gitDir);
  return settings.map(toSetting);
}
