/**
 * Stores how an agent's last turn ended when muster ends its program, so that a relaunch or an undo doesn't lose it.
 */
import fs from 'node:fs';
import * as z from 'zod';
import { ignoring } from '../base/error.ts';
import { parseJson, readIfExists, writeAtomic } from '../base/files.ts';
import { agentFile } from '../state/agent-files.ts';
import { ENDINGS } from './outcome.ts';

export const endingSchema = z.object({ outcome: z.enum(ENDINGS), detail: z.string().optional() });

const storedSchema = endingSchema.extend({
  version: z.literal(1),
  /**
   * `ended` means that the program has not run since, so the stored ending is the answer.
   *
   * `relaunched` means that it was started again with no prompt. The ending holds until it takes a turn.
   *
   * `idle` means that it has also been seen ready since the relaunch, so any work that follows is a new turn.
   */
  stage: z.enum(['ended', 'relaunched', 'idle']),
});

export type StoredEnding = Omit<z.infer<typeof storedSchema>, 'version'>;

const fileIn = (dir: string) => agentFile(dir, 'outcome.json');

export const readStoredEnding = (dir: string): StoredEnding | undefined =>
  parseJson(storedSchema, readIfExists(fileIn(dir)));

export const forgetEnding = (dir: string) => fs.rmSync(fileIn(dir), { force: true });

export function storeEnding(dir: string, { outcome, detail, stage }: StoredEnding): void {
  const text = JSON.stringify({ version: 1, outcome, detail, stage });
  // A failed write is ignored: the agent may just have been removed, and a full disk must not prevent ending it.
  const isStored = ignoring(['ENOENT', 'ENOSPC'], () => {
    writeAtomic(fileIn(dir), text);
    return true;
  });
  if (!isStored) forgetEnding(dir);
}

/** The ending of a program that has not run since it was ended. That is all which can go to another machine. */
export function readFinalEnding(dir: string): z.infer<typeof endingSchema> | undefined {
  const stored = readStoredEnding(dir);
  return stored?.stage === 'ended' ? endingSchema.parse(stored) : undefined;
}

/** Stores what `readFinalEnding` gave on another machine. */
export function storeFinalEnding(dir: string, ending: z.infer<typeof endingSchema> | undefined): void {
  if (ending) storeEnding(dir, { ...ending, stage: 'ended' });
  else forgetEnding(dir);
}

/** Call this at each launch. A prompt begins a new turn, and without one the last turn's ending still holds. */
export function noteLaunch(dir: string, hasPrompt: boolean): void {
  const stored = readStoredEnding(dir);
  if (stored && !hasPrompt) storeEnding(dir, { ...stored, stage: 'relaunched' });
  else forgetEnding(dir);
}
