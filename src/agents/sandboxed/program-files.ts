/**
 * Reads the files in which programs record their conversations and status. In a sandboxed program's folder, any of them
 * may be a link to a file of the user's, or be made into one at any moment.
 */
import { readFirstBytes, readIfExists, readTail } from '../../base/files.ts';
import { MOST_AGENT_FILE_BYTES, withFileIn } from '../../sandbox/agent-folder.ts';

/** Matches the start of a path in any agent's `programFolder`. */
const PROGRAM_FOLDER = /^.*?\/agents\/[0-9a-f]{12}\/program(?=\/)/;

/** Gives `read` a path to the file. A sandboxed program's file that leads elsewhere, or is too large, gives undefined. */
export function withProgramFile<T>(
  file: string,
  read: (file: string) => T,
  mostBytes = MOST_AGENT_FILE_BYTES,
): T | undefined {
  const folder = PROGRAM_FOLDER.exec(file)?.[0];
  return folder === undefined ? read(file) : withFileIn(folder, file, read, mostBytes);
}

export const readProgramFile = (file: string) => withProgramFile(file, readIfExists);

export const readProgramTail = (file: string, most: number) =>
  withProgramFile(file, (found) => readTail(found, most), Infinity) ?? { text: '', isWhole: true };

export const readProgramHead = (file: string, most: number) =>
  withProgramFile(file, (found) => readFirstBytes(found, most).toString(), Infinity) ?? '';
