/** Sandboxes that start or exchange together ask the repository the same questions. One git answers them all. */
import type { Place } from '../../base/env.ts';
import { git, splitNul } from '../../git/git.ts';
import { listRefs } from '../../git/refs.ts';
import { listSettings, type Setting, stampFiles, usualSettingsFiles } from '../../git/settings-files.ts';
import type { Site } from './layout.ts';
import type { Refs } from './plan-refs.ts';
import { EXCHANGED_REFS, stampRefs } from './stamps.ts';

/** Remembers the last answer, for as long as its `stamp` is the same. A failure may be its own caller's, so none is shared. */
function lastAnswer<T>() {
  let last: { stamp: string; answer: Promise<T> } | undefined;
  return (stamp: string, read: () => Promise<T>): Promise<T> => {
    if (last?.stamp === stamp) return last.answer.catch(read);
    last = { stamp, answer: read() };
    return last.answer;
  };
}

const [lastRefs, lastSettings, lastSubmodules] = [
  lastAnswer<Refs>(),
  lastAnswer<Setting[] | undefined>(),
  lastAnswer<string[]>(),
];

export const readRealRefs = ({ gitDir, outside }: Site) =>
  lastRefs(`${gitDir} ${stampRefs(gitDir)}`, () => listRefs(outside, ...EXCHANGED_REFS));

/** With these, the settings can differ between worktrees, or come from a file that has no stamp yet. */
const BRINGS_MORE = /^(include(if)?\.|extensions\.worktreeconfig$)/;

export async function readRealSettings({ gitDir, outside }: Site): Promise<Setting[]> {
  const files = usualSettingsFiles(outside, gitDir);
  const variables = Object.entries(outside.env).filter(([name]) => name.startsWith('GIT_CONFIG'));
  const isCommon = ({ key, source }: Setting) =>
    !BRINGS_MORE.test(key) && (!source || files.includes(source));
  let own: Setting[] | undefined;
  const common = await lastSettings(JSON.stringify([files, variables, stampFiles(files)]), async () => {
    own = await listSettings(outside);
    return own.every(isCommon) ? own : undefined;
  });
  return common ?? own ?? listSettings(outside);
}

/** Lists the paths of the submodules in the commit or tree with this `id`. */
export const readSubmodules = (outside: Place, id: string) =>
  lastSubmodules(id, async () =>
    splitNul(await git(outside, ['ls-tree', '-r', '-d', '-z', '--full-tree', id]))
      .filter((entry) => entry.startsWith('160000'))
      .map((entry) => entry.slice(entry.indexOf('\t') + 1)),
  );
