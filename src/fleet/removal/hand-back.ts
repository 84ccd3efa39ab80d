/** What must outlast an agent's sandbox, and is only in its private git folder, goes to the repository. */
import path from 'node:path';
import type { Place } from '../../base/env.ts';
import { listIfExists, removeAll } from '../../base/files.ts';
import { SANDBOXED_MARKER } from '../../git/confined.ts';
import { branchRef, changeRefs, listRefs, shortId } from '../../git/refs.ts';
import { operationInProgress } from '../../git/worktrees.ts';
import { setIndex } from '../../sandbox/git/move-refs.ts';
import { requireComplete } from '../../sandbox/git/objects.ts';
import type { Saved } from '../../state/history.ts';
import type { Agent } from '../../state/record.ts';
import { putBackSharedRefs, readSharedRefs } from '../../worktree/kept/shared-refs.ts';
import { type Snapshot, stagedIn } from '../../worktree/snapshot.ts';
import type { Worktree } from '../../worktree/worktree.ts';

/** Names what can't be handed back, because git outside would run the commands that it may hold. */
export async function findUnreturnable(worktree: Worktree): Promise<string | undefined> {
  if (!worktree.privateGit) return undefined;
  const operation = await operationInProgress(worktree, worktree.adminDir);
  if (operation) return `the ${operation} in progress`;
  const hasModules = listIfExists(path.join(worktree.adminDir, 'modules')).length > 0;
  return hasModules ? "any commit in its submodules' repositories" : undefined;
}

/** This goes before the names that an agent chose for branches and tags, so that none stands in for the user's. */
const prefixOf = ({ name }: Agent) => `${name}-sandbox`;

/**
 * The branch that an agent has switched to, or has renamed its own to, outlasts it. This makes that branch in the
 * repository, unless it is there already or has no commits, and returns its name there.
 */
export async function leaveBranch(repository: Place, agent: Agent, { branch, head }: Saved) {
  if (!branch || branch === agent.branch_name || head === agent.base_commit) return undefined;
  const refs = await listRefs(repository, 'refs/heads');
  if (refs.get(branchRef(branch)) === head) return branch;
  const usual = `${prefixOf(agent)}/${branch}`;
  if (refs.get(branchRef(usual)) === head) return usual;
  const create = (name: string) =>
    changeRefs(repository, [{ ref: branchRef(name), from: null, to: head }], 'kill').then(() => name);
  // An earlier agent of this name may have left a branch that is in the way.
  return create(usual).catch(() => create(`${prefixOf(agent)}-${shortId(head)}/${branch}`));
}

/** Gives an adopted worktree, which stays, the sandbox's other branches and tags, its stash and its index. */
export async function handBack(worktree: Worktree, agent: Agent, snapshot: Snapshot): Promise<void> {
  const outside = worktree.privateGit?.repository;
  if (!outside) return;
  const { refs, stashes } = await readSharedRefs(worktree, agent.branch_name, agent.base_commit);
  for (const id of [...Object.values(refs), ...stashes.map(({ commit }) => commit)])
    await requireComplete(outside, id, snapshot.commit);
  const renamed = Object.entries(refs).map(([ref, id]) => [
    ref.replace(/^refs\/\w+\//, (kind) => `${kind}${prefixOf(agent)}/`),
    id,
  ]);
  await putBackSharedRefs(outside, { refs: Object.fromEntries(renamed), stashes });
  await setIndex(outside, stagedIn(snapshot), { hidesSubmodules: false });
}

/** Lets muster run git in the worktree again, as in any other of the user's. */
export const unmarkSandboxed = (adminDir: string) => removeAll(path.join(adminDir, SANDBOXED_MARKER));
