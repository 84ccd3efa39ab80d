/**
 * Branches, tags and stash entries belong to the repository, and outlast a worktree. They need keeping only where
 * the repository goes too, as a pod's does, or a sandbox's private git folder.
 */
import type { Place } from '../../base/env.ts';
import { git, splitLines } from '../../git/git.ts';
import { branchRef, changeRefs, listRefs } from '../../git/refs.ts';
import type { Manifest } from './manifest.ts';

type SharedRefs = Pick<Manifest, 'refs' | 'stashes'>;

async function listStashes(at: Place): Promise<Manifest['stashes']> {
  const lines = splitLines(await git(at, ['stash', 'list', '--no-show-signature', '--format=%H %gs']));
  return lines.reverse().map((line) => {
    const space = line.indexOf(' ');
    return { commit: line.slice(0, space), message: line.slice(space + 1) };
  });
}

/** Reads the stash, and every branch and tag except the agent's own branch and any that still points at its `base`. */
export async function readSharedRefs(at: Place, ownBranch: string, base: string): Promise<SharedRefs> {
  const [refs, stashes, outlasting] = await Promise.all([
    listRefs(at, 'refs/heads', 'refs/tags'),
    listStashes(at),
    at.privateGit && listRefs(at.privateGit.repository, 'refs/heads', 'refs/tags'),
  ]);
  const made = [...refs].filter(
    ([ref, id]) => ref !== branchRef(ownBranch) && id !== base && id !== outlasting?.get(ref),
  );
  return { refs: Object.fromEntries(made), stashes };
}

/** Adds the kept refs and stash entries that the repository lacks. A ref that exists is not moved. */
export async function putBackSharedRefs(at: Place, { refs, stashes }: SharedRefs): Promise<void> {
  if (Object.keys(refs).length + stashes.length === 0) return;
  const [present, stashed] = await Promise.all([listRefs(at, 'refs/heads', 'refs/tags'), listStashes(at)]);
  const missing = Object.entries(refs).filter(([ref]) => !present.has(ref));
  await changeRefs(
    at,
    missing.map(([ref, to]) => ({ ref, from: null, to })),
    'undo',
  );
  for (const { commit, message } of stashes) {
    if (!stashed.some((each) => each.commit === commit))
      await git(at, ['stash', 'store', `--message=${message}`, commit]);
  }
}
