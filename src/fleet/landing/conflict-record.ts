/** What muster remembers of a conflict that it handed to an agent, to tell later whether it was resolved. */
import * as z from 'zod';
import type { Place } from '../../base/env.ts';
import { parseJson, readIfExists, writeAtomic } from '../../base/files.ts';
import { askGit, tryGit } from '../../git/git.ts';
import type { Agent } from '../../state/record.ts';
import { metadataFile } from '../agent/locations.ts';
import type { Context } from '../context.ts';

/** Each conflicted file, with the id of its content as git left it. The id is empty if the file was absent. */
type ConflictRecord = Record<string, string>;

const fileOf = (ctx: Context, agent: Agent) => metadataFile(ctx, agent, 'handover.json');

export function readConflictRecord(ctx: Context, agent: Agent): ConflictRecord {
  return parseJson(z.record(z.string(), z.string()), readIfExists(fileOf(ctx, agent))) ?? {};
}

export const writeConflictRecord = (ctx: Context, agent: Agent, record: ConflictRecord) =>
  writeAtomic(fileOf(ctx, agent), JSON.stringify(record));

export async function contentId(at: Place, tree: string, file: string): Promise<string> {
  return (await askGit(at, ['rev-parse', '--verify', '--quiet', `${tree}:${file}`])) ?? '';
}

/** In these files a line of equals signs underlines a heading. */
const PROSE = /\.(md|markdown|mdx|rst|adoc)$/i;

/** Counts every kind of marker line. This is stricter than for other files, since any one line may have been left. */
async function countMarkers(at: Place, tree: string, file: string): Promise<number> {
  const { stdout } = await tryGit(at, ['cat-file', 'blob', `${tree}:${file}`]);
  const dividers = PROSE.test(file) ? 0 : (stdout.match(/^={7}\r?$/gm)?.length ?? 0);
  return dividers + (stdout.match(/^(<{7,}|>{7,}|\|{7,})( |\r?$)/gm)?.length ?? 0);
}

/** Returns the `files` that have more marker lines in `tree` than in `before`, whose own such lines are content. */
export async function filesWithMarkers(
  at: Place,
  before: string,
  tree: string,
  files: readonly string[],
): Promise<string[]> {
  const marked: string[] = [];
  for (const file of files)
    if ((await countMarkers(at, tree, file)) > (await countMarkers(at, before, file))) marked.push(file);
  return marked;
}
