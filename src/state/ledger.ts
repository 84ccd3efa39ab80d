/**
 * What muster has learnt about where an agent's commits came from. Reflogs expire, a kill deletes the agent's
 * own, and `prune` deletes old history, so the facts are copied into the agent's metadata, which outlives all
 * three. A ledger only gains facts. One that is missing or damaged is learnt again from what is left.
 */
import * as z from 'zod';
import { ignoring } from '../base/error.ts';
import { parseJson, readIfExists, writeAtomic } from '../base/files.ts';
import { agentFile } from './agent-files.ts';
import type { Paths } from './paths.ts';
import { landingSchema, objectId } from './record.ts';
import { refuseNewer } from './store.ts';

const VERSION = 1;

const ownLandingSchema = landingSchema.extend({
  before: objectId,
  base_before: objectId,
  is_undone: z.boolean(),
});

const ledgerSchema = z.looseObject({
  version: z.literal(VERSION),
  /** Commits that the agent made. */
  made: z.array(objectId),
  /** Commits of others, such as the user's squash, that took the place of the agent's in a sync. */
  copies: z.array(objectId).optional(),
  /**
   * For each ref, the commits that the agent took in from it. They and their ancestors are not the agent's work,
   * unless it made them.
   */
  taken: z.record(z.string(), z.array(objectId)),
  /** The agent's checkpoints, oldest first. */
  landings: z.array(ownLandingSchema),
});

export type OwnLanding = z.infer<typeof ownLandingSchema>;
export type Ledger = z.infer<typeof ledgerSchema>;

const fileOf = (paths: Paths, id: string) => agentFile(paths.agent(id), 'ledger.json');

function readFile(file: string): Ledger {
  const json = parseJson(z.unknown(), readIfExists(file));
  refuseNewer(file, json, VERSION);
  return ledgerSchema.safeParse(json).data ?? { version: VERSION, made: [], taken: {}, landings: [] };
}

export const readLedger = (paths: Paths, id: string) => readFile(fileOf(paths, id));

/** Reads the ledger of an agent that has been killed. */
export const readArchivedLedger = (paths: Paths, gitDir: string, id: string) =>
  readFile(agentFile(paths.archive(gitDir, id), 'ledger.json'));

/** Joins two lists, with each landing once. Where both have a landing, `newer` decides whether it was undone. */
export function mergeLandings(older: readonly OwnLanding[], newer: readonly OwnLanding[]): OwnLanding[] {
  const byCommit = new Map<string, OwnLanding>();
  for (const landing of [...older, ...newer]) {
    const key = `${landing.branch} ${landing.commit}`;
    byCommit.delete(key);
    byCommit.set(key, ownLandingSchema.parse(landing));
  }
  return [...byCommit.values()];
}

export function addToLedger(paths: Paths, id: string, facts: Partial<Ledger>): void {
  const known = readLedger(paths, id);
  const taken = { ...known.taken };
  for (const [ref, commits] of Object.entries(facts.taken ?? {}))
    taken[ref] = [...new Set([...(taken[ref] ?? []), ...commits])];
  const text = JSON.stringify({
    ...known,
    made: [...new Set([...known.made, ...(facts.made ?? [])])],
    copies: facts.copies ? [...new Set([...(known.copies ?? []), ...facts.copies])] : known.copies,
    taken,
    landings: mergeLandings(known.landings, facts.landings ?? []),
  });
  if (text === JSON.stringify(known)) return;
  // The agent may have been killed meanwhile, and a full disk must not stop a command that only reads.
  ignoring(['ENOENT', 'ENOSPC', 'EDQUOT'], () => writeAtomic(fileOf(paths, id), text));
}
