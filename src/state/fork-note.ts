/** What a fork's first launch needs, which may come long after `muster fork` if the agent is queued. */
import * as z from 'zod';
import { parseJson, readIfExists, writeAtomic } from '../base/files.ts';
import { agentFile } from './agent-files.ts';
import type { Paths } from './paths.ts';
import { refuseNewer } from './store.ts';

const VERSION = 1;

const forkNoteSchema = z.object({
  version: z.literal(VERSION),
  /** The first message for the program, in place of the agent's prompt. */
  opening: z.string(),
  /** The conversation to start from, as the program's adapter names it. */
  conversation: z.string().optional(),
});

type ForkNote = Omit<z.infer<typeof forkNoteSchema>, 'version'>;

const fileOf = (paths: Paths, id: string) => agentFile(paths.agent(id), 'fork.json');

export function writeForkNote(paths: Paths, id: string, note: ForkNote): void {
  writeAtomic(fileOf(paths, id), JSON.stringify({ version: VERSION, ...note }));
}

/** Returns undefined for an agent that is no fork. */
export function readForkNote(paths: Paths, id: string): ForkNote | undefined {
  const json = parseJson(z.unknown(), readIfExists(fileOf(paths, id)));
  refuseNewer(fileOf(paths, id), json, VERSION);
  return forkNoteSchema.safeParse(json).data;
}
