import fs from 'node:fs';
import { lstatIfExists, readTail } from '../base/files.ts';
import type { Paths } from '../state/paths.ts';

export const MAX_LOG_BYTES = 256 * 1024;
const MAX_ENTRY_LENGTH = 4000;

/** Drops the older half of a full log. The file stays the same one, because the service's stderr is open on it. */
function trim(file: string): void {
  if ((lstatIfExists(file)?.size ?? 0) <= MAX_LOG_BYTES) return;
  const { text } = readTail(file, MAX_LOG_BYTES / 2);
  fs.writeFileSync(file, text.slice(text.indexOf('\n') + 1));
}

/** Adds an entry to the service's log. Its further lines are indented, so that none can pass for an entry. */
export function writeLog(paths: Paths, message: string): void {
  const entry = message.slice(0, MAX_ENTRY_LENGTH).trimEnd().replaceAll('\n', '\n  ');
  try {
    fs.appendFileSync(paths.serviceLog, `${new Date().toISOString()} ${entry}\n`, { mode: 0o600 });
    trim(paths.serviceLog);
  } catch {
    // A full disk or a deleted data folder must not stop the service's work, and there is nowhere else to say so.
  }
}
