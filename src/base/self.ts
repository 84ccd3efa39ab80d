import fs from 'node:fs';
import path from 'node:path';
import { runningBuild, unpack } from './build.ts';

/** The first arguments with which muster runs itself. They are not commands for the user. */
export const BACKGROUND_WORD = '__background';
export const BUILTIN_WORD = '__builtin';
export const HOST_WORD = '__host';

type Command = readonly [string, ...string[]];

/**
 * The command that runs muster again. That is the installed muster, which may be newer than this process. If it has
 * been deleted or moved, it is a copy of this process's own build, in the data folder.
 */
export function selfCommand({ self, paths }: { self: Command; paths: { data: string } }): Command {
  const [node, script] = self;
  if (script === undefined || fs.existsSync(script)) return self;
  const { stamp, installation } = runningBuild();
  return [node, path.join(unpack(path.join(paths.data, 'builds', stamp.id), installation), 'cli.js')];
}
