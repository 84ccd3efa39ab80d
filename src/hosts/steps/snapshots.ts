/**
 * Fetches a remote agent's work as a snapshot. The last one is stored here, in case its host loses the work.
 */

import path from 'node:path';
import * as z from 'zod';
import { endingSchema, readFinalEnding, storeFinalEnding } from '../../agents/stored-ending.ts';
import { MusterError, toProblem } from '../../base/error.ts';
import { makePrivateDir, parseJson, readIfExists, writeAtomic } from '../../base/files.ts';
import { acquireLock, withLock } from '../../base/lock.ts';
import { formatDuration } from '../../base/text/duration.ts';
import { metadataFile, repositoryOf, worktreeOf } from '../../fleet/agent/locations.ts';
import type { Context } from '../../fleet/context.ts';
import { readConflictRecord, writeConflictRecord } from '../../fleet/landing/conflict-record.ts';
import { reread } from '../../fleet/recovery/lock-agents.ts';
import { defineStep } from '../../fleet/remote-steps.ts';
import { snapshotAgent } from '../../fleet/removal/snapshot.ts';
import { endSessions } from '../../fleet/session/end-processes.ts';
import { commitsAuthored } from '../../fleet/work/lineage/evidence.ts';
import { readMoves, readWork } from '../../fleet/work/read-work.ts';
import { writeInternalCommit } from '../../git/commits.ts';
import { reflogEntrySchema } from '../../git/reflog.ts';
import { changeRefs, resolveCommit, treeOf } from '../../git/refs.ts';
import { mergeHeads } from '../../git/worktrees.ts';
import { savedSchema } from '../../state/history.ts';
import { addToLedger } from '../../state/ledger.ts';
import { snapshotLock } from '../../state/locks.ts';
import { type Agent, objectId, timestamp } from '../../state/record.ts';
import { patchAgents, refuseNewer } from '../../state/store.ts';
import { withDeadline } from '../transport/deadline.ts';
import { mirrorFor, transitRefs } from './mirror.ts';

const VERSION = 1;
const DROP_WAIT_MS = 10_000;

export const filesSchema = savedSchema.omit({ ref: true, unlanded: true });

const takenSchema = z.object({
  /** A fingerprint that changes whenever the work does. */
  mark: z.string(),
  /** The agent's files and commits, in the form in which `kill` saves them. */
  files: filesSchema,
  /** The tree that would land. Unlike `files`, it leaves out edits that git is told to overlook. */
  tree: objectId,
  unfinished: z.string().optional(),
  /** The commits that an open merge is bringing in. */
  merging: z.array(objectId).optional(),
  fromSetup: z.array(z.string()).optional(),
  /** The reflog of the agent's HEAD, which tells the commits that it made from those that it took in. */
  moves: z.array(reflogEntrySchema).optional(),
  /** The conflicts that `--resolve` handed to the agent. */
  handover: z.record(z.string(), z.string()),
  /** How its last turn ended, if its program has been ended. A new pod has no other way to know. */
  ending: endingSchema.optional(),
});

const fetchedSchema = takenSchema
  .omit({ handover: true, ending: true })
  .extend({ version: z.literal(VERSION), at: z.string() });

type Fetched = z.infer<typeof fetchedSchema>;

export const snapshotRef = ({ id }: Agent) => `refs/muster/hosts/${id}`;

const outboundRef = ({ id }: Agent) => `${transitRefs(id)}/out`;

const fetchedFile = (ctx: Context, agent: Agent) => metadataFile(ctx, agent, 'git/fetched.json');

/**
 * Writes one commit from which `files`, `tree` and `merging` can be reached, so that one ref holds and fetches
 * them.
 */
const writeCarrierCommit = (
  ctx: Context,
  agent: Agent,
  { files, tree, merging = [] }: Pick<Fetched, 'files' | 'tree' | 'merging'>,
) =>
  writeInternalCommit(repositoryOf(ctx, agent), {
    tree,
    parents: [files.commit, ...merging],
    message: `Work of ${agent.name}`,
  });

export const snapshotOnHost = defineStep({
  name: 'snapshot',
  input: z.object({ known: z.string().optional(), isLast: z.boolean(), included: z.array(z.string()) }),
  /** There is no `commit` to fetch if the work still has the `known` mark. */
  output: takenSchema.extend({ commit: objectId.optional() }),
  async run(ctx, agent, { known, isLast, included }) {
    // Throw if the worktree is missing: a snapshot of the commits alone would replace one that has the files
    // too.
    const { adminDir } = worktreeOf(ctx, agent);
    if (isLast) await endSessions(ctx, [agent]);
    const { repository, tree, unfinished, fromSetup } = await readWork(ctx, agent, undefined, included);
    const files = await snapshotAgent(ctx, agent);
    if (!files)
      throw new MusterError('failed', `${agent.name} has neither a worktree nor a branch on its host.`);
    const trees = await Promise.all(
      [files.commit, files.staged ?? files.head].map((commit) => treeOf(repository, commit)),
    );
    const merging = mergeHeads(adminDir);
    const taken = {
      mark: [tree, ...trees, files.head, files.tip, files.branch, ...merging].join(' '),
      files,
      tree,
      unfinished,
      merging,
      fromSetup,
      moves: await readMoves(ctx, agent),
      handover: readConflictRecord(ctx, agent),
      ending: readFinalEnding(ctx.paths.agent(agent.id)),
    };
    if (taken.mark === known) return taken;
    const commit = await writeCarrierCommit(ctx, agent, taken);
    await changeRefs(repository, [{ ref: outboundRef(agent), to: commit }], 'snapshot');
    return { ...taken, commit };
  },
});

export function lastFetched(ctx: Context, agent: Agent): Fetched | undefined {
  const json = parseJson(z.unknown(), readIfExists(fetchedFile(ctx, agent)));
  refuseNewer(fetchedFile(ctx, agent), json, VERSION);
  return fetchedSchema.safeParse(json).data;
}

function storeFetched(ctx: Context, agent: Agent, snapshot: Omit<Fetched, 'version'>): Fetched {
  const fetched = fetchedSchema.parse({ ...snapshot, version: VERSION });
  makePrivateDir(path.dirname(fetchedFile(ctx, agent)));
  writeAtomic(fetchedFile(ctx, agent), JSON.stringify(fetched), { durable: true });
  return fetched;
}

/** Makes a snapshot that is already in this repository the agent's last. */
export async function keepSnapshot(
  ctx: Context,
  agent: Agent,
  snapshot: Pick<Fetched, 'files' | 'tree' | 'at'>,
): Promise<void> {
  await changeRefs(
    repositoryOf(ctx, agent),
    [{ ref: snapshotRef(agent), to: await writeCarrierCommit(ctx, agent, snapshot) }],
    'snapshot',
  );
  storeFetched(ctx, agent, { ...snapshot, mark: '' });
}

/** Resolves once the work as it is now has a ref here. With `isLast`, the agent's processes are ended first. */
export function fetchSnapshot(
  ctx: Context,
  agent: Agent,
  { isLast = false, included = [] }: { isLast?: boolean; included?: readonly string[] } = {},
): Promise<Fetched> {
  const take = async () => {
    const here = repositoryOf(ctx, agent);
    // Skip a killed agent: fetching would recreate the ref and folder that kill removed.
    if (!reread(ctx, [agent]).some(({ phase }) => phase !== 'removing'))
      throw new MusterError('failed', `${agent.name} has been removed.`, { hint: 'see: muster ls' });
    const last = lastFetched(ctx, agent);
    const known =
      last && (await resolveCommit(here, `${snapshotRef(agent)}^`)) === last.files.commit ? last : undefined;
    const { commit, handover, ending, ...taken } = await snapshotOnHost(ctx, agent, {
      known: known?.mark,
      isLast,
      included: [...included],
    });
    if (commit) await (await mirrorFor(ctx, agent)).fetch(`+${outboundRef(agent)}:${snapshotRef(agent)}`);
    const files = commit ? taken.files : known?.files;
    if (!files || (await resolveCommit(here, `${snapshotRef(agent)}^`)) !== files.commit)
      throw new MusterError('failed', `${agent.name}'s snapshot did not arrive.`, { hint: 'try again' });
    const fetched = storeFetched(ctx, agent, { ...taken, files, at: timestamp() });
    writeConflictRecord(ctx, agent, handover);
    storeFinalEnding(ctx.paths.agent(agent.id), ending);
    addToLedger(ctx.paths, agent.id, { made: commitsAuthored(taken.moves ?? []) });
    if (fetchError(ctx, agent)) await patchAgents(ctx.paths, [agent], { fetch_error: undefined });
    return fetched;
  };
  return withLock(snapshotLock(ctx.paths, agent.id), take, {
    signal: ctx.signal,
    timeoutMs: Number.POSITIVE_INFINITY,
    onWait: () => ctx.progress(`Waiting for a snapshot of ${agent.name}`),
  });
}

/** `fetchSnapshot` with a time limit, for a caller that must end even if git hangs on the host. */
export function fetchWithin(
  ctx: Context,
  agent: Agent,
  ms: number,
  options?: { isLast: boolean },
): Promise<Fetched> {
  const late = new MusterError('timeout', `Its snapshot took over ${formatDuration(ms)}.`);
  return withDeadline(ctx, ms, late, (limited) => fetchSnapshot(limited, agent, options));
}

/**
 * Deletes the snapshot's ref for an agent that is being removed. A fetch that is under way gets a moment to
 * end first.
 */
export async function dropSnapshot(ctx: Context, agent: Agent): Promise<void> {
  const lock = await acquireLock(snapshotLock(ctx.paths, agent.id), { timeoutMs: DROP_WAIT_MS }).catch(
    () => undefined,
  );
  try {
    await changeRefs(repositoryOf(ctx, agent), [{ ref: snapshotRef(agent), to: null }], 'kill');
  } finally {
    await lock?.release();
  }
}

/** The record is read again, because the service may have changed it since. */
const fetchError = (ctx: Context, agent: Agent) => reread(ctx, [agent])[0]?.fetch_error;

/** Logs why the service's fetch failed, and puts that in the agent's record for `ls` and `doctor` to show. */
export async function noteUnfetched(ctx: Context, agent: Agent, error: unknown): Promise<void> {
  const { message, output = '' } = toProblem(error);
  const [cause = ''] = output.trim().split('\n');
  const reason = `${message} ${cause}`.trim();
  if (reason === fetchError(ctx, agent)) return;
  ctx.warn(`Can't fetch the work of ${agent.name}: ${reason}`);
  await patchAgents(ctx.paths, [agent], { fetch_error: reason });
}

export function whyUnfetched(ctx: Context, agent: Agent): string | undefined {
  const cause = agent.fetch_error;
  return cause && `its work can't be fetched, and ${describeLast(ctx, agent)}: ${cause}`;
}

export function describeLast(ctx: Context, agent: Agent): string {
  const last = lastFetched(ctx, agent);
  return last
    ? `its last snapshot is from ${formatDuration(Date.now() - Date.parse(last.at))} ago`
    : 'no snapshot of it was fetched';
}

/** The agent's last snapshot, or its base commit if none was fetched. */
export async function lastKnown(ctx: Context, agent: Agent): Promise<Omit<Fetched, 'version' | 'mark'>> {
  const { base_commit: head, branch_name: branch, created_at: at } = agent;
  return (
    lastFetched(ctx, agent) ?? {
      files: { commit: head, head, tip: head, branch },
      tree: await treeOf(repositoryOf(ctx, agent), head),
      at,
    }
  );
}
