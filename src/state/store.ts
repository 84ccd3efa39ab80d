/** Reads and changes `state.json`, which holds the record of every agent. */

import fs from 'node:fs';
import * as z from 'zod';
import { type ErrorOutcome, ignoring, MusterError } from '../base/error.ts';
import {
  listIfExists,
  makePrivateDir,
  parseJson,
  readIfExists,
  uniqueId,
  writeAtomic,
} from '../base/files.ts';
import { type Lock, type LockOptions, STALE_MS, withLock } from '../base/lock.ts';
import { agentFile } from './agent-files.ts';
import { lastBatchInHistories } from './last-batch.ts';
import { stateLock } from './locks.ts';
import { shortenPrompts } from './long-prompts.ts';
import type { Paths } from './paths.ts';
import {
  type Agent,
  agentSchema,
  RECORDS_VERSION,
  recordsVersionSchema,
  timestamp,
  versionFor,
} from './record.ts';
import { ensureBeginning } from './trust-beginning.ts';

const stateSchema = z.looseObject({
  version: recordsVersionSchema,
  agents: z.record(z.string(), agentSchema),
  /** The number of the last batch, so that none is used twice. */
  batches: z.int().optional(),
  /** Set once `batches` is known to be as high as any batch that a history names. In a new state it may be lower. */
  counts_history: z.boolean().optional(),
});

export type State = z.infer<typeof stateSchema>;

/** Each agent's metadata folder has a copy of its record, from which the state can be rebuilt. */
const copySchema = z.object({ version: recordsVersionSchema, agent: agentSchema });
const copyFile = (paths: Paths, id: string) => agentFile(paths.agent(id), 'agent.json');

export class DamagedStateError extends MusterError {
  constructor(reason: string, outcome?: ErrorOutcome) {
    super('failed', reason, {
      outcome,
      hint: "rebuild it from each agent's own metadata: muster doctor --fix",
    });
  }
}

export function refuseNewer(file: string, json: unknown, known: number): void {
  const version = z.object({ version: z.number() }).safeParse(json).data?.version ?? known;
  if (version > known) {
    throw new MusterError('failed', `${file} has version ${version}, from a newer muster.`, {
      outcome: 'left-as-is',
      hint: 'upgrade muster',
    });
  }
}

function parseState(file: string, text: string): State {
  const json = parseJson(z.unknown(), text);
  refuseNewer(file, json, RECORDS_VERSION);
  const { data, error } = stateSchema.safeParse(json);
  if (data) return data;
  const [issue] = error.issues;
  const cause = json === undefined ? 'not valid JSON' : `${issue?.path.join('.')}: ${issue?.message}`;
  throw new DamagedStateError(`${file} is damaged (${cause}).`, 'left-as-is');
}

/** Returns undefined if the copy is missing or damaged. */
function readRecordCopy(paths: Paths, id: string): Agent | undefined {
  const json = parseJson(z.unknown(), readIfExists(copyFile(paths, id)));
  refuseNewer(copyFile(paths, id), json, RECORDS_VERSION);
  return copySchema.safeParse(json).data?.agent;
}

export function readRecordCopies(paths: Paths): Agent[] {
  return listIfExists(paths.agents).flatMap((id) => readRecordCopy(paths, id) ?? []);
}

export function readState(paths: Paths): State {
  const text = readIfExists(paths.state);
  if (text !== undefined) return parseState(paths.state, text);
  if (readRecordCopies(paths).length === 0) return { version: 1, agents: {} };
  // The very first write of the state may have come between the two reads above.
  if (fs.existsSync(paths.state)) return readState(paths);
  throw new DamagedStateError(`${paths.state} is missing, though there are agents.`);
}

export const readAgents = (paths: Paths): Agent[] => Object.values(readState(paths).agents);

/** A file can be written twice within a tick of its file system's clock, so its stamp tells only once it is this old. */
const SETTLED_MS = 3000;

/** Returns a `readAgents` for a watcher, which reads and parses the file again only when it has changed. */
export function agentsReader(paths: Paths): () => Agent[] {
  let last: { text: string | undefined; agents: Agent[] } | undefined;
  let settledStamp: string | undefined;
  return () => {
    const stat = fs.statSync(paths.state, { throwIfNoEntry: false });
    const stamp = stat && Date.now() - stat.ctimeMs > SETTLED_MS ? `${stat.ino} ${stat.ctimeMs}` : undefined;
    if (last && stamp !== undefined && stamp === settledStamp) return last.agents;
    const text = readIfExists(paths.state);
    if (!last || text !== last.text)
      last = {
        text,
        agents: text === undefined ? readAgents(paths) : Object.values(parseState(paths.state, text).agents),
      };
    settledStamp = stamp;
    return last.agents;
  };
}

function writeState(paths: Paths, state: State, lock: Lock): void {
  writeAtomic(paths.state, `${JSON.stringify(state, null, 2)}\n`, { stagingDir: lock.fence, durable: true });
}

export function writeRecordCopy(paths: Paths, agent: Agent): void {
  makePrivateDir(paths.agent(agent.id));
  writeAtomic(copyFile(paths, agent.id), JSON.stringify({ version: versionFor([agent]), agent }));
}

async function applyChange<T>(
  paths: Paths,
  change: (state: State) => T | Promise<T>,
  lock: Lock,
): Promise<T> {
  const state = readState(paths);
  const before = new Map(Object.values(state.agents).map((agent) => [agent.id, JSON.stringify(agent)]));
  const result = await change(state);
  const after = Object.values(state.agents);
  // This also migrates the long prompts that version 1 kept whole.
  shortenPrompts(after, ({ id }) => paths.agent(id));
  state.version = versionFor(after);
  const addsFirstAgent = before.size === 0 && after.length > 0;
  const changed = after.filter((agent) => before.get(agent.id) !== JSON.stringify(agent));
  for (const { id } of after) before.delete(id);
  const removed = [...before.keys()];
  // Reading a copy throws if a newer release wrote it, and that must happen before anything is written.
  for (const id of [...changed.map((agent) => agent.id), ...removed]) readRecordCopy(paths, id);

  const checked = stateSchema.parse(state);
  if (addsFirstAgent) ensureBeginning(paths);
  writeState(paths, checked, lock);
  // The change has been made, so a full disk must not report it as failed. doctor writes the copy later.
  for (const agent of changed) ignoring(['ENOSPC', 'EDQUOT'], () => writeRecordCopy(paths, agent));
  for (const id of removed) fs.rmSync(copyFile(paths, id), { force: true });
  return result;
}

/**
 * Lets `change` edit the state under the lock. If this process stalls and loses the lock, its write fails and
 * `change` runs again on the newer state. So `change` should do nothing but edit.
 */
export async function updateState<T>(
  paths: Paths,
  change: (state: State) => T | Promise<T>,
  options?: LockOptions,
): Promise<T> {
  makePrivateDir(paths.data);
  for (;;) {
    const attempt = (lock: Lock) =>
      applyChange(paths, change, lock).then(
        (result) => ({ result }),
        (error) => (lock.isHeld() ? Promise.reject(error) : undefined),
      );
    const outcome = await withLock(stateLock(paths), attempt, { staleMs: STALE_MS, ...options });
    if (outcome) return outcome.result;
  }
}

/** Changes fields of those `agents` that are still recorded, and returns their new records. */
export async function patchAgents(
  paths: Paths,
  agents: readonly Agent[],
  patch: Partial<Agent> | ((agent: Agent) => Partial<Agent>),
): Promise<Agent[]> {
  if (agents.length === 0) return [];
  return updateState(paths, (state) =>
    agents.flatMap(({ id, session }) => {
      const agent = state.agents[session];
      if (agent?.id !== id) return [];
      return Object.assign(agent, typeof patch === 'function' ? patch(agent) : patch, {
        updated_at: timestamp(),
      });
    }),
  );
}

export async function forgetAgents(paths: Paths, agents: readonly Agent[]): Promise<void> {
  if (agents.length === 0) return;
  await updateState(paths, (state) => {
    for (const { id, session } of agents) if (state.agents[session]?.id === id) delete state.agents[session];
  });
}

/** Replaces a damaged or missing state with the agents' own copies. Returns where the damaged file now is. */
export function rebuildState(paths: Paths): Promise<string | undefined> {
  return withLock(stateLock(paths), (lock) => {
    try {
      // Another command may have got here first.
      readState(paths);
      return undefined;
    } catch (error) {
      if (!(error instanceof DamagedStateError)) throw error;
    }
    const kept = fs.existsSync(paths.state) ? `${paths.state}.damaged-${uniqueId()}` : undefined;
    if (kept) fs.linkSync(paths.state, kept);
    const agents = readRecordCopies(paths).sort((a, b) => a.created_at.localeCompare(b.created_at));
    const batches = agents.reduce(
      (last, { batch }) => Math.max(last, Number(batch.slice(1)) || 0),
      lastBatchInHistories(paths),
    );
    writeState(
      paths,
      {
        version: versionFor(agents),
        batches,
        counts_history: true,
        agents: Object.fromEntries(agents.map((agent) => [agent.session, agent])),
      },
      lock,
    );
    return kept;
  });
}
