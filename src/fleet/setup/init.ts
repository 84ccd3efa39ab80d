/**
 * This folder has the commands with which a user starts using muster in a project: `init` (this file), `trust` and
 * `import-uzi`. The `setup:` commands of a worktree are another matter, and are run by ../workspace/.
 */
import fs from 'node:fs';
import path from 'node:path';
import { errorCode, MusterError } from '../../base/error.ts';
import { lstatIfExists } from '../../base/files.ts';
import { readTextFile } from '../../base/read-text.ts';
import { proposeDevCommand } from '../../config/dev-command.ts';
import { isMapping, knownSpelling } from '../../config/fields.ts';
import { findProjectFile } from '../../config/load.ts';
import { PROJECT_KEYS } from '../../config/schema.ts';
import { renderTemplate } from '../../config/template.ts';
import { readYaml } from '../../config/yaml.ts';
import type { Context } from '../context.ts';
import { openProject, readConfig } from '../project.ts';
import { isCalledByAgent } from '../trust/caller.ts';
import { nameOf } from '../trust/changes.ts';
import { findTrustState } from '../trust/gate.ts';
import { grant } from '../trust/trust-state.ts';

export type Initialised = {
  file: string;
  devCommand: string | null;
  /** What `devCommand` was guessed from. Null if it was carried over, or there is none. */
  proposedFrom: string | null;
  /** The keys that were taken from uzi.yaml. */
  carriedOver: string[];
  /** The settings that still need `muster trust`. The field is absent if none do. */
  untrusted?: string[];
};

/** The settings as they are written in uzi.yaml. A faulty file is refused, as `prompt` would refuse it. */
async function readUziValues(ctx: Context, checkout: string): Promise<Record<string, unknown>> {
  const file = findProjectFile(checkout);
  if (!file) return {};
  // Reading the config stores the trust that MUSTER_TRUST gives. That must happen now, as the variable doesn't cover a
  // file that is written after this command began.
  await readConfig(ctx, checkout, undefined, []);
  const { value } = readYaml(file, await readTextFile(file));
  const entries = Object.entries(isMapping(value) ? value : {}).flatMap(([typed, setting]) => {
    const key = knownSpelling(typed, Object.keys(PROJECT_KEYS));
    return key && setting ? [[key, setting] as const] : [];
  });
  return Object.fromEntries(entries);
}

/**
 * Trusts the settings that `init` itself wrote, but not those that it carried over from the repository's own files.
 * Returns the names of the settings that are still untrusted.
 */
async function trustWhatWasWritten(ctx: Context, checkout: string, carried: object): Promise<string[]> {
  const state = await findTrustState(ctx, { checkout });
  const foreign = state.untrusted.filter(
    (key) => key in carried || (key === 'worktreeinclude' && state.now.worktreeinclude),
  );
  const hasOwn = state.untrusted.length > foreign.length;
  const { untrusted } = hasOwn && !isCalledByAgent(ctx) ? grant(ctx, state, foreign) : state;
  return untrusted.map(nameOf);
}

/** Writes muster.yaml at the root of the user's checkout, unless there is one. */
export async function initProject(ctx: Context): Promise<Initialised> {
  const { checkout } = await openProject(ctx, 'go to your project, or make this one: git init');
  const file = path.join(checkout, 'muster.yaml');
  const exists = new MusterError('failed', `${file} already exists. Nothing was changed.`, {
    hint: 'edit it, or move it away and run muster init again',
  });
  if (lstatIfExists(file)) throw exists;

  const carried = await readUziValues(ctx, checkout);
  const proposal = carried.devCommand ? undefined : proposeDevCommand(checkout);
  const devCommand = typeof carried.devCommand === 'string' ? carried.devCommand : proposal?.command;
  try {
    fs.writeFileSync(file, renderTemplate({ ...carried, devCommand }), { flag: 'wx' });
  } catch (error) {
    throw errorCode(error) === 'EEXIST' ? exists : error;
  }
  const untrusted = await trustWhatWasWritten(ctx, checkout, carried);
  return {
    file,
    devCommand: devCommand ?? null,
    proposedFrom: proposal?.source ?? null,
    carriedOver: Object.keys(carried),
    ...(untrusted.length > 0 && { untrusted }),
  };
}
