/**
 * An exchange brings a private git folder and the repository up to date with each other. It runs before and after each
 * git command that muster runs in the sandbox, and costs a few file reads when there is nothing to do. Each step can be
 * repeated, and its record is written last, so the next exchange finishes one that was cut short.
 */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { afterAwake } from '../../base/awake.ts';
import { makePrivateDir, parseJson, readIfExists, writeAtomic } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { sandboxTimeout } from '../../base/run.ts';
import { SANDBOXED_MARKER } from '../../git/confined.ts';
import { listRefs } from '../../git/refs.ts';
import { readBorrowed, type Site } from './layout.ts';
import { mirrorHead, mirrorOf, moveRefs, readHead } from './move-refs.ts';
import { importLfs, importObjects, listStored } from './objects.ts';
import type { Refs } from './plan-refs.ts';
import { giveShallow, isWhole, seed } from './seed.ts';
import { giveSettings } from './settings.ts';
import { readRealRefs } from './shared-reads.ts';
import {
  EXCHANGED_REFS,
  type Stamps,
  stampOwnRefs,
  stampSettings,
  stampsSchema,
  takeStamps,
} from './stamps.ts';

const refsSchema = z.array(z.tuple([z.string(), z.string()])).transform((pairs): Refs => new Map(pairs));

/** How the last exchange left things. Without this record, the next one assumes that both sides have moved. */
const stateSchema = z.object({
  version: z.literal(1),
  real: refsSchema,
  own: refsSchema,
  agreed: refsSchema,
  /** What the real HEAD and index were last set to. */
  mirror: z.object({ commit: z.string(), isOnBranch: z.boolean() }).optional(),
});

type State = z.infer<typeof stateSchema>;

function writeState({ layout }: Site, state: State): void {
  const text = JSON.stringify(state, (_, value) => (value instanceof Map ? [...value] : value));
  writeAtomic(layout.agreed, text);
}

const readStamps = ({ layout }: Site) => parseJson(stampsSchema, readIfExists(layout.stamps)) ?? {};

const isMarked = ({ adminDir }: Site) => fs.existsSync(path.join(adminDir, SANDBOXED_MARKER));

const isRegistered = ({ adminDir }: Site) => fs.existsSync(path.join(adminDir, 'gitdir'));

function isCurrent(site: Site): boolean {
  if (!isMarked(site) || !isWhole(site.layout)) return false;
  return JSON.stringify(takeStamps(site)) === JSON.stringify(readStamps(site));
}

/** Makes the folders in which the exchange's own commands run. */
function prepare({ layout, adminDir }: Site): void {
  for (const folder of [layout.nothing, layout.scratch, layout.desk]) makePrivateDir(folder);
  const [link, target] = [path.join(layout.desk, '.git'), `gitdir: ${adminDir}\n`];
  if (readIfExists(link) !== target) fs.writeFileSync(link, target);
}

/** Makes the private folder, or what it lacks. Returns the stamps of all that is then known to be current. */
async function begin(site: Site, now: Stamps): Promise<Stamps> {
  const isNew = !fs.existsSync(site.layout.common);
  const [config, real] = await Promise.all([giveSettings(site), readRealRefs(site)]);
  if (isNew) writeState(site, { version: 1, real, own: real, agreed: real });
  await seed(site, config, real);
  return isNew ? { ...now, settings: stampSettings(site), own: stampOwnRefs(site) } : {};
}

async function importStored(site: Site): Promise<void> {
  const stored = listStored(site.layout);
  const lfsStore = readBorrowed(site.layout)?.lfsStore;
  await Promise.all([importObjects(site, stored), lfsStore && importLfs(site, stored, lfsStore)]);
}

/** Returns false if something was locked, and must be tried again. */
async function exchangeRefs(site: Site, branch: string, before: Stamps, now: Stamps): Promise<boolean> {
  const last = parseJson(stateSchema, readIfExists(site.layout.agreed));
  const head = readHead(site.layout);
  const [real, own] = await Promise.all([
    last && now.real === before.real ? last.real : readRealRefs(site),
    last && now.own === before.own ? last.own : listRefs(site.inside, ...EXCHANGED_REFS),
  ]);
  // The objects are listed after the refs are read, so that all which those name are among them.
  if (now.own !== before.own || now.stored !== before.stored) await importStored(site);
  // A kill unregisters the worktree before it deletes the branch, which must then not be made again.
  if (!isRegistered(site)) return false;
  const { isSettled, ...sides } = await moveRefs(
    site,
    branch,
    { real, own, agreed: last?.agreed ?? new Map() },
    head,
  );

  const shown = isMarked(site) ? last?.mirror : undefined;
  const wanted = isSettled ? mirrorOf(head, branch, sides.own) : undefined;
  const isShown = !wanted || JSON.stringify(wanted) === JSON.stringify(shown);
  const isMirrored = isShown || (await mirrorHead(site, branch, wanted));
  writeState(site, { version: 1, ...sides, mirror: isMirrored ? (wanted ?? shown) : undefined });
  return isSettled && isMirrored;
}

async function exchangeAll(site: Site): Promise<void> {
  if (!isRegistered(site) || isCurrent(site)) return;
  prepare(site);
  // The stamps are taken before anything is read, so that a change meanwhile is seen the next time.
  let now = takeStamps(site);
  let before = readStamps(site);
  if (!isWhole(site.layout)) {
    before = await begin(site, now);
    now = { ...now, ...before };
  }
  if (now.settings !== before.settings) await giveSettings(site);
  if (before.shallow !== undefined && now.shallow !== before.shallow) await giveShallow(site);
  let isDone = true;
  if (site.branch) isDone = await exchangeRefs(site, site.branch, before, now);
  else if (now.stored !== before.stored) await importStored(site);
  if (!isRegistered(site)) return;
  if (!isMarked(site)) fs.writeFileSync(path.join(site.adminDir, SANDBOXED_MARKER), '');
  writeAtomic(site.layout.stamps, JSON.stringify(isDone ? now : { ...now, own: undefined, real: undefined }));
}

/** The last exchange that this process began for each lock. Waiting for it is quicker than asking for the lock. */
const turns = new Map<string, Promise<void>>();

/** Waits for `turn`, however it ends, and throws if that takes longer than `limitMs`. */
function waitFor(turn: Promise<void> | undefined, limitMs: number | undefined): Promise<void> | undefined {
  if (!turn || limitMs === undefined) return turn?.catch(() => {});
  return new Promise((resolve, reject) => {
    const cancel = afterAwake(limitMs, () => reject(sandboxTimeout('git', limitMs)));
    void turn
      .catch(() => {})
      .finally(cancel)
      .then(resolve);
  });
}

/** `limitMs` bounds the wait for another exchange, in this process or in any other. */
export async function exchange(site: Site, lock: string, limitMs?: number): Promise<void> {
  const take = async (earlier: Promise<void> | undefined) => {
    await waitFor(earlier, limitMs);
    if (!isCurrent(site))
      await withLock(lock, () => exchangeAll(site), { timeoutMs: limitMs ?? Number.POSITIVE_INFINITY });
  };
  const turn = take(turns.get(lock));
  turns.set(lock, turn);
  await turn.finally(() => turns.get(lock) === turn && turns.delete(lock));
}
