/** How an agent's last turn ended, stored when muster ends its program so that no relaunch or undo loses it. */
import fs from 'node:fs';
import * as z from 'zod';
import { ignoring } from '../base/error.ts';
import { parseJson, readIfExists, writeAtomic } from '../base/files.ts';
import { agentFile } from '../state/agent-files.ts';
import { ENDINGS } from './outcome.ts';

const storedSchema = z.object({
  version: z.literal(1),
  outcome: z.enum(ENDINGS),
  detail: z.string().optional(),
  /**
   * `ended`: the program has not run since, so this is the whole answer.
   * `relaunched`: it was started again with no prompt, and this holds until it takes a turn.
   * `idle`: as `relaunched`, and it has been seen ready since, so any work that follows is a new turn.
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
  // The agent may have just been removed, and a full disk must not stop it from being ended.
  const isStored = ignoring(['ENOENT', 'ENOSPC'], () => {
    writeAtomic(fileIn(dir), text);
    return true;
  });
  if (!isStored) forgetEnding(dir);
}

/** Call at each launch. A prompt begins a new turn; without one, the last turn's ending still holds. */
export function noteLaunch(dir: string, hasPrompt: boolean): void {
  const stored = readStoredEnding(dir);
  if (stored && !hasPrompt) storeEnding(dir, { ...stored, stage: 'relaunched' });
  else forgetEnding(dir);
}
