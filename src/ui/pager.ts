import type { Place } from '../base/env.ts';
import { askGit, tryGit } from '../git/git.ts';
import { handOverToSetting, NOT_FOUND } from './hand-over.ts';
import type { Terminal } from './terminal.ts';

/** The pager that `git diff` would use, if any. `pager.diff` turns it on or off, or names another. */
async function findPager(place: Place): Promise<string | undefined> {
  const own = (await askGit(place, ['config', '--get', 'pager.diff'])) ?? 'true';
  if (/^(false|no|off|0)$/i.test(own)) return undefined;
  const isNamed = !/^(true|yes|on|1|)$/i.test(own) && place.env.GIT_PAGER === undefined;
  const pager = isNamed ? own : (await tryGit(place, ['var', 'GIT_PAGER'])).stdout.trim();
  return pager === '' || pager === 'cat' ? undefined : pager;
}

/** Prints a diff's lines, in a terminal through git's pager. The caller must have escaped any text from outside. */
export async function printPaged(place: Place, terminal: Terminal, lines: readonly string[]): Promise<void> {
  const pager = terminal.streams.stdout.isTTY && lines.length > 0 && (await findPager(place));
  if (!pager) return terminal.print(lines);
  terminal.clearProgress();
  // These are git's defaults: show colours, and leave at once if the text fits the screen.
  const env = { LESS: 'FRX', LV: '-c', ...place.env };
  const code = await handOverToSetting({ cwd: place.cwd, env }, pager, [], `${lines.join('\n')}\n`);
  if (code === NOT_FOUND) terminal.print(lines);
}
