/**
 * This folder has the commands with which a user starts using muster in a project: `init` (this file), `trust` and
 * `import-uzi`. The `setup:` commands of a worktree are another matter, and are run by ../workspace/.
 */
import fs from 'node:fs';
import path from 'node:path';
import { findExecutable } from '../../agents/program.ts';
import type { Place } from '../../base/env.ts';
import { errorCode, MusterError } from '../../base/error.ts';
import { lstatIfExists } from '../../base/files.ts';
import { readTextFile } from '../../base/read-text.ts';
import { type Listing, type Proposal, proposeSettings } from '../../config/detect/propose.ts';
import { isMapping, knownSpelling } from '../../config/fields.ts';
import { findProjectFile } from '../../config/load.ts';
import { PROJECT_KEYS } from '../../config/schema.ts';
import { renderTemplate } from '../../config/template.ts';
import { readYaml } from '../../config/yaml.ts';
import { git, splitNul } from '../../git/git.ts';
import type { Context } from '../context.ts';
import { openProject, readConfig, requireFiles } from '../project.ts';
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
  /** The patterns and commands that were guessed from the project's files. The field is absent if none were. */
  proposed?: Partial<Record<'copy' | 'setup' | 'check', string[]>>;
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

async function listFiles(checkout: Place): Promise<Listing> {
  const list = async (...flags: string[]) => splitNul(await git(checkout, ['ls-files', '-z', ...flags]));
  const others = ['--others', '--exclude-standard'];
  const [tracked, ignored] = await Promise.all([list(), list(...others, '--ignored', '--directory')]);
  // In a repository that has nothing yet, the first commit will presumably hold all that isn't ignored.
  return { tracked: tracked.length > 0 ? tracked : await list(...others), ignored };
}

/** A proposal as one would write it by hand, with no list around a single command. */
function toValues({ copy, setup, check, dev }: Proposal) {
  const checks = Object.values(check);
  return {
    copy: copy.length > 0 ? copy : undefined,
    setup: setup.length > 1 ? setup : setup[0],
    check: checks.length > 1 ? check : checks[0],
    devCommand: dev?.command,
    ports: dev?.ports,
  };
}

async function findOwnFile(ctx: Context) {
  const project = await openProject(ctx, 'go to your project, or make this one: git init');
  requireFiles(project, 'muster.yaml belongs in one');
  const { checkout } = project;
  return { checkout, file: path.join(checkout, 'muster.yaml') };
}

export const isInitialised = async (ctx: Context) =>
  lstatIfExists((await findOwnFile(ctx)).file) !== undefined;

/** Writes muster.yaml at the root of the user's checkout, unless there is one. */
export async function initProject(ctx: Context): Promise<Initialised> {
  const { checkout, file } = await findOwnFile(ctx);
  const exists = new MusterError('failed', `${file} already exists. Nothing was changed.`, {
    hint: 'edit it, try it with muster init --verify, or move it away and run muster init again',
  });
  if (lstatIfExists(file)) throw exists;

  const at = { cwd: checkout, env: ctx.env };
  const carried = await readUziValues(ctx, checkout);
  const proposal = proposeSettings(checkout, await listFiles(at));
  // A server that needs ports of its own can't go with other ports that were carried over.
  const dev = carried.devCommand || (carried.ports && proposal.dev?.ports) ? undefined : proposal.dev;
  try {
    fs.writeFileSync(file, renderTemplate({ ...toValues({ ...proposal, dev }), ...carried }), { flag: 'wx' });
  } catch (error) {
    throw errorCode(error) === 'EEXIST' ? exists : error;
  }
  for (const program of proposal.programs)
    if (!findExecutable(at, program)) ctx.warn(`This project uses ${program}, which is not on your PATH.`);
  const untrusted = await trustWhatWasWritten(ctx, checkout, carried);
  const guesses = { copy: proposal.copy, setup: proposal.setup, check: Object.values(proposal.check) };
  const proposed = Object.entries(guesses).filter(([key, values]) => values.length > 0 && !(key in carried));
  return {
    file,
    devCommand: typeof carried.devCommand === 'string' ? carried.devCommand : (dev?.command ?? null),
    proposedFrom: dev?.source ?? null,
    carriedOver: Object.keys(carried),
    ...(proposed.length > 0 && { proposed: Object.fromEntries(proposed) }),
    ...(untrusted.length > 0 && { untrusted }),
  };
}
