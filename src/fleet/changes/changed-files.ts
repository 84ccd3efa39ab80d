/** An agent's work as the web page follows it: first the list of files, and then each file's lines on request. */
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { type DiffSize, listVersions, sizeOf, type VersionedChange } from '../../git/diff.ts';
import { readHunks } from '../../git/hunks.ts';
import { type Agent, objectId } from '../../state/record.ts';
import { findAgent } from '../agent/find.ts';
import { repositoryOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { measure } from '../list/measure.ts';
import { readWork } from '../work/read-work.ts';

const MAX_LISTED_FILES = 1000;

/** A file of more than 16 MiB counts as binary, as it does in `ls`. */
const LISTING = { config: { 'core.bigFileThreshold': '16m' } };

export type Changes = DiffSize & {
  /** A token that differs whenever the changes do. */
  version: string;
  files: VersionedChange[];
  /** How many files have changed, listed or not. */
  total: number;
  /** No file is listed, because listing them would first have to store too much in git. */
  isBulky: boolean;
};

type ChangesOptions = { known?: string | undefined; evenIfBulky?: boolean | undefined };

/** Lists the files that the agent has changed. Returns undefined if their version is still the `known` one. */
export async function readChanges(
  ctx: Context,
  agent: Agent,
  { known, evenIfBulky }: ChangesOptions = {},
): Promise<Changes | undefined> {
  const { size, bulk, work } = await measure(ctx, agent, false);
  if (size && bulk && !evenIfBulky)
    return { ...bulk, added: size.added, removed: size.removed, files: [], isBulky: true };
  const { base, tree } = work ? { ...work, tree: await work.tree() } : await readWork(ctx, agent);
  const version = `${base}..${tree}`;
  if (version === known) return undefined;
  const files = await listVersions(repositoryOf(ctx, agent), [base, tree], LISTING);
  return {
    version,
    ...sizeOf(files),
    files: files.slice(0, MAX_LISTED_FILES),
    total: files.length,
    isBulky: false,
  };
}

export const hunksInput = z.object({
  name: z.string(),
  before: objectId.nullable(),
  after: objectId.nullable(),
});

/** Returns the hunks of a file that `readChanges` listed, given the object ids of its two versions. */
export async function readFileChange(ctx: Context, input: z.input<typeof hunksInput>): Promise<string> {
  const { name, before, after } = parseInput(hunksInput, input);
  if (!before && !after) throw new MusterError('usage', 'Give at least one version of the file.');
  return readHunks(repositoryOf(ctx, await findAgent(ctx, name)), before, after);
}
