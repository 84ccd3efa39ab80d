/** Knows where a repository's refs point, and asks git only after one of them may have moved. */
import type { Place } from '../../base/env.ts';
import { git } from '../../git/git.ts';
import type { FileEvents } from './file-events.ts';
import { watchTree } from './folder-tree.ts';

export type RefsWatch = ReturnType<typeof watchRefs>;

/** Where git keeps refs, as files, packed or in tables: for the repository, and for each of its worktrees. */
const REF_STORE = /^(worktrees(\/[^/]+)?|(worktrees\/[^/]+\/)?(HEAD|packed-refs|(refs|reftable)(\/.*)?))$/;

export function watchRefs(events: FileEvents, gitDir: string, onChange: () => void) {
  let tips = new Map<string, Promise<string | undefined>>();
  let batch: { names: string[]; answers: Promise<string[]> } | undefined;
  let walking: Promise<unknown> = Promise.resolve();
  let moves = 0;
  let losses = events.losses();

  function forget(): void {
    tips = new Map();
    moves++;
  }
  const tree = watchTree(events, {
    root: gitDir,
    isNoise: (entry) => entry.endsWith('.lock') || !REF_STORE.test(entry),
    onChange() {
      forget();
      onChange();
    },
  });

  /** A number that changes whenever a ref may have moved. It is undefined if a move might go unseen. */
  function version(): number | undefined {
    if (losses !== events.losses()) forget();
    losses = events.losses();
    return tree.isComplete() ? moves : undefined;
  }

  async function ask(at: Place, names: string[]): Promise<string[]> {
    walking = walking.then(async () => {
      // A ref may have moved in a new folder before that was watched.
      if (tree.needsWalk() && (await tree.walk())) moves++;
    });
    await walking;
    batch = undefined;
    const input = names.map((name) => `${name}^{commit}\n`).join('');
    return (await git(at, ['cat-file', '--batch-check=%(objectname)'], { input })).split('\n');
  }

  /** Returns the commit that a ref is at. Names that are asked for together cost one call to git. */
  function tipOf(at: Place, name: string): Promise<string | undefined> {
    if (version() === undefined && !batch) tips = new Map();
    const known = tips.get(name);
    if (known) return known;
    const names = batch?.names ?? [];
    const n = names.push(name) - 1;
    batch ??= { names, answers: ask(at, names) };
    const tip = batch.answers.then((answers) => /^[0-9a-f]+$/.exec(answers[n] ?? '')?.[0]);
    tips.set(name, tip);
    tip.catch(forget);
    return tip;
  }

  return { version, tipOf, close: tree.close };
}
