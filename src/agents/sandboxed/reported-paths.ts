/**
 * A sandboxed program writes its own event log, so any path in an event may be made up. muster reads the files and
 * connects to the sockets that events name, and so believes only those paths that lie in the sandbox's own folders.
 */
import fs from 'node:fs';
import path from 'node:path';
import { isInside, realPathIfExists } from '../../base/files.ts';
import { isMapping } from '../../config/fields.ts';
import { ownFiles } from '../../sandbox/home.ts';
import { SANDBOX_TMP } from '../../sandbox/workspace.ts';
import { pathsAround } from '../../state/paths.ts';
import { programFolder } from './plan.ts';

/** Every field in which an adapter that works in a sandbox looks for a path. */
const PATH_FIELDS = ['transcript_path', 'configDir', 'home', 'fork', 'socket'];

function leadsInto(folder: string, file: string): boolean {
  if (file !== path.normalize(file) || !isInside(folder, file)) return false;
  try {
    const real = realPathIfExists(file);
    return real === undefined || isInside(fs.realpathSync.native(folder), real);
  } catch {
    // The path is a loop of links, is too long, or can't be searched.
    return false;
  }
}

/** Drops the events that name a foreign path, and gives the others' paths as they are outside the sandbox. */
export function withOwnPathsOnly<Event extends { payload: unknown }>(
  agentDir: string,
  events: Event[],
): Event[] {
  const folder = programFolder(agentDir);
  if (!fs.existsSync(folder)) return events;
  const { tmp } = ownFiles(pathsAround(agentDir, {}), path.basename(agentDir));
  const judged = new Map<string, string | undefined>();
  function outside(field: string, file: string): string | undefined {
    const key = `${field} ${file}`;
    if (!judged.has(key)) {
      const moved = isInside(SANDBOX_TMP, file) ? tmp + file.slice(SANDBOX_TMP.length) : file;
      // A file must be in the program's folder, because only there does program-files.ts check each reading.
      judged.set(key, leadsInto(field === 'socket' ? tmp : folder, moved) ? moved : undefined);
    }
    return judged.get(key);
  }
  return events.flatMap((event) => {
    if (!isMapping(event.payload)) return event;
    const payload = { ...event.payload };
    for (const field of PATH_FIELDS) {
      const reported = payload[field];
      if (typeof reported !== 'string') continue;
      payload[field] = outside(field, reported);
      if (payload[field] === undefined) return [];
    }
    return { ...event, payload };
  });
}
