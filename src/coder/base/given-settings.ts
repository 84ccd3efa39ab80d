/** In a sandbox the coder can't read the user's config, so it is given the settings that it needs, without any key. */
import path from 'node:path';
import * as z from 'zod';
import { parseJson, readIfExists } from '../../base/files.ts';
import { isMapping } from '../../config/fields.ts';
import { type Config, DEFAULTS } from '../../config/load.ts';
import type { Paths } from '../../state/paths.ts';

export const givenSettingsFile = (paths: Paths) => path.join(paths.data, 'given-settings.json');

export function settingsToGive(config: Config): string {
  const { approvals, autoCompact, autonomy, browser, budget, model, models, profiles } = config;
  const addresses = Object.entries(config.providers ?? {}).map(([name, each]) => [
    name,
    { baseUrl: each?.baseUrl },
  ]);
  const providers = Object.fromEntries(addresses);
  return JSON.stringify({
    approvals,
    autoCompact,
    autonomy,
    browser,
    budget,
    model,
    models,
    profiles,
    providers,
  });
}

/** The settings were checked when the config was read, and are written afresh for each launch. */
export function readGivenSettings(paths: Paths): Config | undefined {
  const given = parseJson(z.custom<Partial<Config>>(isMapping), readIfExists(givenSettingsFile(paths)));
  return given && { ...DEFAULTS, ...given };
}
