/** An adopted worktree outlasts its agent's sandbox. What only the private git folder has must go to the repository. */
import path from 'node:path';
import { listIfExists, removeAll } from '../../base/files.ts';
import { SANDBOXED_MARKER } from '../../git/confined.ts';
import { operationInProgress } from '../../git/worktrees.ts';
import { setIndex } from '../../sandbox/git/move-refs.ts';
import { requireComplete } from '../../sandbox/git/objects.ts';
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

/** The agent's other branches and tags get `AGENT-sandbox/` before their names, so that none stands in for the user's. */
export async function handBack(worktree: Worktree, agent: Agent, snapshot: Snapshot): Promise<void> {
  const outside = worktree.privateGit?.repository;
  if (!outside) return;
  const { refs, stashes } = await readSharedRefs(worktree, agent.branch_name, agent.base_commit);
  for (const id of [...Object.values(refs), ...stashes.map(({ commit }) => commit)])
    await requireComplete(outside, id, snapshot.commit);
  const renamed = Object.entries(refs).map(([ref, id]) => [
    ref.replace(/^refs\/\w+\//, (kind) => `${kind}${agent.name}-sandbox/`),
    id,
  ]);
  await putBackSharedRefs(outside, { refs: Object.fromEntries(renamed), stashes });
  await setIndex(outside, stagedIn(snapshot), { hidesSubmodules: false });
}

/** Lets muster run git in the worktree again, as in any other of the user's. */
export const unmarkSandboxed = (adminDir: string) => removeAll(path.join(adminDir, SANDBOXED_MARKER));
