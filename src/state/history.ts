/** A repository's history of muster commands, with the object ids that `undo` needs to reverse each. */

import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { MusterError } from '../base/error.ts';
import {
  createAtomic,
  listIfExists,
  makePrivateDir,
  parseJson,
  readIfExists,
  writeAtomic,
} from '../base/files.ts';
import { shortenPrompts } from './long-prompts.ts';
import type { Paths } from './paths.ts';
import {
  agentSchema,
  landingSchema,
  objectId,
  RECORDS_VERSION,
  recordsVersionSchema,
  timestamp,
  versionFor,
} from './record.ts';
import { refuseNewer } from './store.ts';

/** What was kept of an agent besides its snapshot. */
export const keptSchema = z.object({
  /** The name of its folder. */
  id: z.string().regex(/^\w+-\w+$/),
  /** Paths of the worktree. A folder ends in a slash. */
  paths: z.array(z.string()),
  /** How many further paths were kept, besides those in `paths`. */
  more: z.int(),
  /** Git state, in words such as "a rebase in progress". */
  git: z.array(z.string()),
  bytes: z.number(),
});

export const savedSchema = z.object({
  ref: z.string(),
  /** The snapshot of the files. Every other commit that is named here is among its ancestors. */
  commit: objectId,
  head: objectId,
  staged: objectId.optional(),
  /** Where the agent's own branch was. */
  tip: objectId.optional(),
  /** The branch that was checked out. Absent for a detached HEAD. */
  branch: z.string().optional(),
  /** False if the snapshot holds nothing that the user's branches don't. */
  unlanded: z.boolean(),
  kept: keptSchema.optional(),
});

const snapshotSchema = savedSchema.pick({ commit: true, head: true, staged: true });

/** A worktree's branch, index and files, before and after a move. */
export const shiftSchema = z.object({ from: snapshotSchema, to: snapshotSchema });

/** The fields of an agent's record that say where its work starts. */
const startSchema = z.object({ base_commit: objectId, dirty_base: z.boolean() });

const syncSchema = shiftSchema.extend({
  agent_id: z.string(),
  name: z.string(),
  /** The branch that was brought in. */
  base: z.string(),
  method: z.enum(['fast-forward', 'rebase', 'merge']),
  /** A ref that keeps both `from` and `to`. */
  ref: z.string(),
  start_before: startSchema,
  start_after: startSchema,
  /** The commit of the agent's last checkpoint at the time. */
  landed: objectId.optional(),
  /** The shift with which an undo last set out to take this sync back. */
  undoing: shiftSchema.optional(),
  is_undone: z.boolean().optional(),
});

const entrySchema = z.looseObject({
  version: recordsVersionSchema,
  id: z.int(),
  action: z.string(),
  at: z.string(),
  /** The agents of an action that has neither landings nor removals. */
  names: z.array(z.string()),
  landings: z.array(
    landingSchema.extend({
      agent_id: z.string(),
      name: z.string(),
      batch: z.string().optional(),
      before: objectId,
      base_before: objectId,
      landing_before: landingSchema.optional(),
    }),
  ),
  removals: z.array(z.object({ agent: agentSchema, saved: savedSchema.optional() })),
  syncs: z.array(syncSchema).optional(),
  /** muster did this by itself, so `undo` reverses it only when it is named. */
  is_automatic: z.boolean().optional(),
  /** An undo has found that this sync can no longer be taken back, so the next tries it only if it is named. */
  is_overtaken: z.boolean().optional(),
  /** Set once an undo of this entry has begun. `checkout` is where that undo was run. */
  undoing: z.object({ checkout: z.string(), keep_landed: z.boolean() }).optional(),
  undoes: z.int().optional(),
  /** This is not stored. `readEntries` fills it in from the entry that `undoes` this one. */
  undone_by: z.int().optional(),
  /** The undo brought back the agents and left the landings. */
  kept_landed: z.boolean().optional(),
});

export type Entry = z.infer<typeof entrySchema>;
export type Kept = z.infer<typeof keptSchema>;
export type Saved = z.infer<typeof savedSchema>;
export type Landing = Entry['landings'][number];
export type Start = z.infer<typeof startSchema>;
export type Sync = z.infer<typeof syncSchema>;
export type Removal = Entry['removals'][number];

export type History = ReturnType<typeof historyIn>;

export const historyOf = (paths: Paths, gitDir: string) => historyIn(paths.repository(gitDir));

/** Opens a repository's history. Each entry has its own file, so that writers need no lock and damage stays small. */
export function historyIn(repositoryDir: string) {
  const dir = path.join(repositoryDir, 'history');
  const fileOf = (id: number) => path.join(dir, `${id}.json`);

  const ids = () =>
    listIfExists(dir)
      .flatMap((name) => (/^\d+\.json$/.test(name) ? [Number.parseInt(name, 10)] : []))
      .sort((a, b) => a - b);

  function read(id: number): Entry | undefined {
    const text = readIfExists(fileOf(id));
    if (text === undefined) return undefined;
    const json = parseJson(z.unknown(), text);
    refuseNewer(fileOf(id), json, RECORDS_VERSION);
    const { data } = entrySchema.safeParse(json);
    if (data) return data;
    throw new MusterError('failed', `${fileOf(id)} is damaged. It was left as it is.`, {
      hint: 'saved work is still listed by: git for-each-ref refs/muster',
    });
  }

  function serialise(entry: Entry): string {
    const agents = entry.removals.map(({ agent }) => agent);
    shortenPrompts(agents, ({ id }) => path.join(repositoryDir, 'killed', id));
    return JSON.stringify({ ...entry, version: versionFor(agents) });
  }

  function add(action: string, fields: Partial<Entry> = {}): number {
    makePrivateDir(dir);
    const empty = { version: 1 as const, names: [], landings: [], removals: [] };
    // If another command takes a number first, the next one is tried.
    for (let id = (ids().at(-1) ?? 0) + 1; ; id++) {
      if (createAtomic(fileOf(id), serialise({ ...empty, id, action, at: timestamp(), ...fields })))
        return id;
    }
  }

  function amend(id: number, change: (entry: Entry) => unknown): void {
    const entry = read(id);
    if (!entry) return;
    change(entry);
    writeAtomic(fileOf(id), serialise(entry), { durable: true });
  }

  /** The last entry is emptied rather than deleted, so that its number is not used again. */
  function remove(id: number): void {
    if (id === ids().at(-1))
      amend(id, (entry) => Object.assign(entry, { names: [], landings: [], removals: [], syncs: undefined }));
    else fs.rmSync(fileOf(id), { force: true });
  }

  return { dir, ids, read, add, amend, remove };
}

export function namesIn({ names, landings, removals, syncs = [] }: Entry): string[] {
  return [
    ...new Set([
      ...names,
      ...[...landings, ...syncs].map(({ name }) => name),
      ...removals.map(({ agent }) => agent.name),
    ]),
  ];
}
