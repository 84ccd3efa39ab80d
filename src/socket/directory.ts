/** A folder with one file for each open conversation, which tells other processes where its socket is. */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import {
  listIfExists,
  makePrivateDir,
  parseJson,
  readIfExists,
  removeAll,
  writeAtomic,
} from '../base/files.ts';
import { isAlive } from '../base/processes.ts';

const entrySchema = z.object({ id: z.string(), socket: z.string(), pid: z.int().positive() });

type Served = z.infer<typeof entrySchema>;

/** Lists a conversation's socket in `dir`, and returns a function that removes the entry. */
export function announce(dir: string, id: string, socket: string): () => void {
  const file = path.join(dir, `${id}.json`);
  makePrivateDir(dir);
  writeAtomic(file, JSON.stringify({ id, socket, pid: process.pid } satisfies Served));
  return () => removeAll(file);
}

/** Lists the open conversations, ignoring entries that a killed process left behind. */
export function listServed(dir: string): Served[] {
  return listIfExists(dir)
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => parseJson(entrySchema, readIfExists(path.join(dir, name))) ?? [])
    .filter(({ pid, socket }) => isAlive(pid) && fs.existsSync(socket));
}
