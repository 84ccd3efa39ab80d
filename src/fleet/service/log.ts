/** The service's log, which is bounded. Whoever starts the service makes the file, and opens its stderr on it. */
import fs from 'node:fs';
import { lstatIfExists, makePrivateDir, readTail } from '../../base/files.ts';
import type { Paths } from '../../state/paths.ts';

export const MAX_LOG_BYTES = 256 * 1024;
const MAX_ENTRY_LENGTH = 4000;

function readLines(file: string, maxBytes: number): string[] {
  const { text, isWhole } = readTail(file, maxBytes);
  return text
    .split('\n')
    .slice(isWhole ? 0 : 1)
    .filter(Boolean);
}

export const readLog = (paths: Paths) => readLines(paths.serviceLog, MAX_LOG_BYTES);

/** Drops the older half of a full log. The file stays the same one, because the service's stderr is open on it. */
function trim(file: string): void {
  if ((lstatIfExists(file)?.size ?? 0) > MAX_LOG_BYTES)
    fs.writeFileSync(file, `${readLines(file, MAX_LOG_BYTES / 2).join('\n')}\n`);
}

/** Returns a descriptor for appending, or undefined if there can be no log. The service then runs without one. */
export function openLog(paths: Paths): number | undefined {
  try {
    makePrivateDir(paths.service);
    trim(paths.serviceLog);
    return fs.openSync(paths.serviceLog, 'a', 0o600);
  } catch {
    return undefined;
  }
}

/**
 * Adds an entry. Its further lines are indented, so that none can pass for an entry. This never makes the file, which
 * would get in the way of someone who is deleting the data folder.
 */
export function writeLog(paths: Paths, message: string): void {
  const entry = message.slice(0, MAX_ENTRY_LENGTH).trimEnd().replaceAll('\n', '\n  ');
  try {
    const flag = fs.constants.O_WRONLY | fs.constants.O_APPEND;
    const log = fs.openSync(paths.serviceLog, flag);
    try {
      fs.writeSync(log, `${new Date().toISOString()} ${entry}\n`);
    } finally {
      fs.closeSync(log);
    }
    trim(paths.serviceLog);
  } catch {
    // A full disk must not stop the service's work, and there is nowhere else to say so.
  }
}
