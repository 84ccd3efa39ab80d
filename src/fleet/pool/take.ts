/** Handing spares to new agents, in three steps: `claimSpares`, `moveSpares` and `takeOver`. */
import fs from 'node:fs';
import path from 'node:path';
import { setupMarker } from '../../agents/job.ts';
import { makePrivateDir, removeAll } from '../../base/files.ts';
import { type Lock, tryLock } from '../../base/lock.ts';
import { run } from '../../base/run.ts';
import type { Config } from '../../config/load.ts';
import { changedPaths } from '../../git/diff.ts';
import { git } from '../../git/git.ts';
import { branchRef, changeRefs } from '../../git/refs.ts';
import { adminDirAt } from '../../git/worktrees.ts';
import { layoutIfAny } from '../../sandbox/git/layout.ts';
import { handHomeOver } from '../../sandbox/home.ts';
import { handPrivateGitOver } from '../../sandbox/private-git.ts';
import { spareLock } from '../../state/locks.ts';
import type { Agent } from '../../state/record.ts';
import { inheritSetupRecord, recordHookOutput } from '../../worktree/content/setup-record.ts';
import { copyInto } from '../../worktree/copy.ts';
import { attachHead, runCheckoutHook } from '../../worktree/create.ts';
import { linkWorktree } from '../../worktree/repair.ts';
import { emptyTrash, moveToTrash } from '../../worktree/trash.ts';
import { registrationOf } from '../../worktree/worktree.ts';
import { repositoryOf, worktreeOf } from '../agent/locations.ts';
import { withWorktreeList } from '../agent/worktree-list.ts';
import type { Context } from '../context.ts';
import { touchesInputs } from './setup-reuse.ts';
import {
  copyStamp,
  forgetSpare,
  isUsable,
  readSpares,
  rereadSpare,
  type Spare,
  writeSpare,
} from './spare-records.ts';

/**
 * A claimed spare's index is renamed to `index.spare`. A worktree without an index counts as half made, so a takeover
 * that is cut short is rolled back.
 */
const indexOf = (ctx: Context, spare: Spare, name: 'index' | 'index.spare') =>
  path.join(layoutIfAny(ctx.paths, spare.id)?.admin ?? adminDirAt(spare.folder), name);

/**
 * Takes up to `count` spares in `root` out of the pool. Their locks are given to `hold`. The caller passes each spare
 * on to `takeOver` or `putBack`.
 */
export async function claimSpares(
  ctx: Context,
  gitDir: string,
  {
    root,
    count,
    isSandboxed,
    hold,
  }: { root: string; count: number; isSandboxed?: boolean; hold(lock: Lock): void },
): Promise<Spare[]> {
  const claims: Spare[] = [];
  for (const spare of readSpares(ctx, gitDir)) {
    if (claims.length === count) break;
    if (!isUsable(spare, root) || (spare.sandbox && !isSandboxed)) continue;
    const lock = await tryLock(spareLock(ctx.paths, spare.id));
    if (!lock) continue;
    hold(lock);
    const current = rereadSpare(ctx, spare);
    if (current && isUsable(current, root)) {
      writeSpare(ctx, { ...spare, ready: false });
      fs.renameSync(indexOf(ctx, spare, 'index'), indexOf(ctx, spare, 'index.spare'));
      claims.push(spare);
    }
  }
  return claims;
}

/** Puts back a spare that no agent was recorded for. */
export function putBack(ctx: Context, spare: Spare): void {
  fs.renameSync(indexOf(ctx, spare, 'index.spare'), indexOf(ctx, spare, 'index'));
  writeSpare(ctx, spare);
}

/**
 * Makes the agents' branches and renames their spares to their worktree paths. `claims` is keyed by agent id. All
 * agents are done together, which takes one git call and one lock.
 */
export async function moveSpares(
  ctx: Context,
  agents: readonly Agent[],
  claims: ReadonlyMap<string, Spare>,
): Promise<void> {
  const takers = agents.filter(({ id }) => claims.has(id));
  const [first] = takers;
  if (!first) return;
  const branches = takers.map(({ branch_name, base_commit }) => ({
    ref: branchRef(branch_name),
    from: null,
    to: base_commit,
  }));
  await changeRefs(repositoryOf(ctx, first), branches, 'prompt');
  await withWorktreeList(ctx, first.git_dir, () => {
    for (const { id, worktree_path } of takers) {
      const folder = claims.get(id)?.folder ?? worktree_path;
      if (folder === worktree_path) continue;
      fs.renameSync(folder, worktree_path);
      linkWorktree(worktree_path, adminDirAt(worktree_path));
    }
  });
}

/** Deletes the copies that the user has changed or no longer wants, and returns them. */
async function dropStaleCopies(ctx: Context, spare: Spare, agent: Agent): Promise<string[]> {
  const stale: string[] = [];
  for (const entry of spare.copied) {
    const args = [path.join(agent.checkout, entry), '-cnewer', copyStamp(ctx, spare), '-print', '-quit'];
    const isWanted = spare.repointed && agent.checkout === spare.checkout && agent.copied?.includes(entry);
    const found = isWanted ? await run({ cwd: '/', env: ctx.env }, 'find', args) : undefined;
    if (found?.code === 0 && found.stdout === '') continue;
    removeAll(path.join(agent.worktree_path, entry));
    stale.push(entry);
  }
  return stale;
}

/** Makes a spare the agent's worktree, on its branch and at its base. Call `moveSpares` first. */
export async function takeOver(ctx: Context, spare: Spare, agent: Agent, config: Config): Promise<void> {
  ctx.signal.throwIfAborted();
  const worktree = worktreeOf(ctx, agent);
  const { adminDir, privateGit } = worktree;
  if (spare.sandbox && agent.sandbox) {
    handPrivateGitOver(ctx.paths, spare.id, agent.id, worktree.cwd);
    handHomeOver(ctx.paths, spare.id, agent.id, agent.sandbox);
    emptyTrash(ctx.env, ctx.paths.trash, [moveToTrash(ctx.paths.trash, ctx.paths.sandbox(spare.id))]);
  }
  await privateGit?.exchange();
  const staleCopies = await dropStaleCopies(ctx, spare, agent);
  const index = path.join(adminDir, 'index.spare');
  const changed =
    spare.commit === agent.base_commit ? [] : await changedPaths(worktree, spare.commit, agent.base_commit);
  const differsFromIndex = async () =>
    changed.length > 0 &&
    spare.setup.length > 0 &&
    (await git(worktree, ['ls-files', '--modified'], { index })) !== '';
  // Moving to the agent's base takes back setup's edits to tracked files, and leaves submodules at their old commits.
  // In either case setup must run again.
  const losesEdits = await differsFromIndex();
  // Setup may have rewritten a tracked file that differs at the new base, so the files are reset and not merged.
  if (changed.length > 0)
    await git(worktree, ['read-tree', '--reset', '-u', '--no-recurse-submodules', agent.base_commit], {
      index,
    });
  const isSetupUndone = losesEdits || (await differsFromIndex());
  await attachHead(worktree, branchRef(agent.branch_name));
  fs.renameSync(index, path.join(adminDir, 'index'));
  await privateGit?.exchange();
  forgetSpare(ctx, spare);
  const hooked = changed.length > 0 && (await runCheckoutHook(worktree, spare.commit, agent.base_commit));
  await copyInto(worktree);

  const newCopies = (agent.copied ?? []).filter((entry) => !spare.copied.includes(entry));
  const isSetUp =
    spare.setup.length > 0 &&
    !isSetupUndone &&
    Boolean(spare.sandbox) === Boolean(agent.sandbox) &&
    spare.setup.join('\0') === config.setup?.join('\0') &&
    staleCopies.length + newCopies.length === 0 &&
    !(changed.length > 0 && (await touchesInputs(changed, spare.setup, config.setupInputs)));
  makePrivateDir(ctx.paths.agent(agent.id));
  if (spare.setup.length > 0)
    inheritSetupRecord(
      path.join(registrationOf(worktree), 'muster'),
      ctx.paths.agent(agent.id),
      agent.base_commit,
    );
  if (hooked || spare.hooked !== false) await recordHookOutput(worktree, agent.base_commit);
  if (isSetUp) fs.writeFileSync(setupMarker(ctx.paths.agent(agent.id)), '');
}
