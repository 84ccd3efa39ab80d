/**
 * Remembers between muster commands what a single reading of a program can't show: when its status began, and whether
 * it has yet to take a message that was sent.
 */

import fs from 'node:fs';
import * as z from 'zod';
import { ignoring } from '../base/error.ts';
import { parseJson, readIfExists, writeAtomic } from '../base/files.ts';
import { agentFile } from '../state/agent-files.ts';
import type { Activity } from './adapter.ts';
import { dialogId } from './dialog.ts';
import type { Reading } from './status.ts';

const expectedSchema = z.object({ at: z.number(), turns: z.int(), mark: z.string().optional() });
const seenSchema = z.object({ key: z.string(), since: z.number() });

/** If a program stays idle this long after a message was sent, it has lost the message or handled it unnoticed. */
const PATIENCE_MS = 15_000;

const expectedFile = (dir: string) => agentFile(dir, 'expected.json');
const readExpected = (dir: string) => parseJson(expectedSchema, readIfExists(expectedFile(dir)));

export const expectNothing = (dir: string) => fs.rmSync(expectedFile(dir), { force: true });

/**
 * Call this before sending a message, so that the `ready` from before the message is not mistaken for the end of its
 * turn. Returns a function that cancels the expectation.
 */
export function expectTurn(dir: string, now: Activity | undefined): () => void {
  const earlier = readExpected(dir);
  const stillDue =
    now?.status === 'ready' && Date.now() - (earlier?.at ?? 0) > PATIENCE_MS ? 0 : (earlier?.turns ?? 0);
  const turns = Math.max(stillDue, now?.turns ?? 0) + 1;
  writeAtomic(expectedFile(dir), JSON.stringify({ at: Date.now(), turns, mark: now?.mark }));
  return () => (earlier ? writeAtomic(expectedFile(dir), JSON.stringify(earlier)) : expectNothing(dir));
}

const seenFile = (dir: string) => agentFile(dir, 'seen.json');
const readSeen = (dir: string) => parseJson(seenSchema, readIfExists(seenFile(dir)));

export const wasLastSeenAskingForTrust = (dir: string) => readSeen(dir)?.key.startsWith('trust ') === true;

/** Returns when any muster command first saw this state. A new state is recorded as having begun at `guess`. */
function firstSeen(dir: string, key: string, guess: number): number {
  const seen = readSeen(dir);
  if (seen?.key === key) return seen.since;
  // A failed write is ignored: the agent may just have been removed, and a full disk must not prevent reading a status.
  ignoring(['ENOENT', 'ENOSPC'], () => writeAtomic(seenFile(dir), JSON.stringify({ key, since: guess })));
  return guess;
}

/**
 * Adds the start time to an adapter's activity, and reports `running` instead of `ready` while a message is due.
 * `activeAt` is when the program last printed.
 */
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
