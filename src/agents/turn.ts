/** What one look at a program can't tell: how long it has been so, and whether a message is still on its way. */

import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { ignoring } from '../base/error.ts';
import { parseJson, readIfExists, writeAtomic } from '../base/files.ts';
import type { Activity } from './adapter.ts';
import type { Dialog } from './dialog.ts';
import { dialogId } from './dialog.ts';
import type { Reading } from './status.ts';

const expectedSchema = z.object({ at: z.number(), turns: z.int(), mark: z.string().optional() });
const seenSchema = z.object({ key: z.string(), since: z.number() });

/** A program that sits idle this long with a message due has lost it, or took it unseen. */
const PATIENCE_MS = 15_000;

const expectedFile = (dir: string) => path.join(dir, 'expected.json');
const readExpected = (dir: string) => parseJson(expectedSchema, readIfExists(expectedFile(dir)));

export const expectNothing = (dir: string) => fs.rmSync(expectedFile(dir), { force: true });

/**
 * Call before a message goes out, so that the `ready` from before it is not taken for the end of its turn.
 * Returns a function that takes this back.
 */
export function expectTurn(dir: string, now: Activity | undefined): () => void {
  const earlier = readExpected(dir);
  const stillDue =
    now?.status === 'ready' && Date.now() - (earlier?.at ?? 0) > PATIENCE_MS ? 0 : (earlier?.turns ?? 0);
  const turns = Math.max(stillDue, now?.turns ?? 0) + 1;
  writeAtomic(expectedFile(dir), JSON.stringify({ at: Date.now(), turns, mark: now?.mark }));
  return () => (earlier ? writeAtomic(expectedFile(dir), JSON.stringify(earlier)) : expectNothing(dir));
}

/** Whether this very dialog is the one that is open. */
export const isShowing = (activity: Activity | undefined, dialog: Dialog) =>
  activity?.status === 'waiting' && dialogId(activity.dialog) === dialogId(dialog);

const seenFile = (dir: string) => path.join(dir, 'seen.json');
const readSeen = (dir: string) => parseJson(seenSchema, readIfExists(seenFile(dir)));

export const wasLastSeenAskingForTrust = (dir: string) => readSeen(dir)?.key.startsWith('trust ') === true;

/** When this state was first seen by any muster command, or `guess` if it is new. */
function firstSeen(dir: string, key: string, guess: number): number {
  const seen = readSeen(dir);
  if (seen?.key === key) return seen.since;
  // The agent may have just been removed, and a full disk must not stop anyone looking.
  ignoring(['ENOENT', 'ENOSPC'], () => writeAtomic(seenFile(dir), JSON.stringify({ key, since: guess })));
  return guess;
}

/** `activeAt` is when the program last printed. */
export function toReading(dir: string, activity: Activity, activeAt: number, now = Date.now()): Reading {
  const { status, detail, failed, turns, mark } = activity;
  if (activity.status === 'waiting') {
    const { dialog } = activity;
    const id = dialogId(dialog);
    return {
      status,
      request: { ...dialog, id, since: firstSeen(dir, `${dialog.kind} ${id}`, dialog.since ?? activeAt) },
    };
  }
  const since = firstSeen(dir, `${status} ${turns} ${mark}`, activeAt);
  const expected = status === 'ready' ? readExpected(dir) : undefined;
  const isDue =
    expected && (turns === undefined ? mark !== undefined && mark === expected.mark : turns < expected.turns);
  if (isDue && now - Math.max(since, expected.at) < PATIENCE_MS)
    return { status: 'running', detail: 'a message is on its way' };
  return { status, detail, failed, since };
}
