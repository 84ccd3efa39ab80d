import fs from 'node:fs';
import path from 'node:path';
import { programFolder } from '../../agents/sandboxed/plan.ts';
import { MusterError } from '../../base/error.ts';
import { makePrivateDir, removeAll } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { nameKept } from '../../base/text/kept-words.ts';
import { git } from '../../git/git.ts';
import { branchRef, resolveCommit } from '../../git/refs.ts';
import { adminDirOf, listCheckouts } from '../../git/worktrees.ts';
import type { Saved } from '../../state/history.ts';
import { agentLock } from '../../state/locks.ts';
import { type Agent, timestamp } from '../../state/record.ts';
import { copyInto } from '../../worktree/copy.ts';
import { finishRestore, onNewBranch, registerWorktree, restoreFiles } from '../../worktree/create.ts';
import { markProvided } from '../../worktree/kept/provided.ts';
import { keptIndex, putBackFiles, putBackGitState } from '../../worktree/kept/put-back.ts';
import { withAllocator } from '../agent/allocate.ts';
import { repositoryOf, worktreeOf } from '../agent/locations.ts';
import { withWorktreeList } from '../agent/worktree-list.ts';
import type { Context } from '../context.ts';
import { type Project, safeConfigOf } from '../project.ts';
import { finishInterrupted } from '../recovery/finish-interrupted.ts';
import { perMachine } from '../remote-steps.ts';
import { discardKept, openKept } from '../removal/keep.ts';

/**
 * Records the agent again, with its old name, branch, folder and ports where those are free, and new ones where not.
 */
async function enrol(ctx: Context, project: Project, old: Agent, saved: Saved, operation: number) {
  // The repository may have moved since.
  const home = {
    git_dir: project.gitDir,
    checkout: fs.existsSync(old.checkout) ? old.checkout : project.checkout,
  };
  const [config, checkouts] = await Promise.all([
    safeConfigOf(ctx, { ...old, ...home }),
    listCheckouts(project),
  ]);
  return withAllocator(ctx, project, async (allocator) => {
    const isIdle = (branch: string | undefined, at: string | undefined): branch is string =>
      branch !== undefined &&
      at !== undefined &&
      allocator.refs.get(branchRef(branch)) === at &&
      !checkouts.some((each) => each.branch === branch);
    // An adopted worktree was left in place, and is taken as it is by now. If it is gone, the agent gets a new one.
    const reusesWorktree =
      old.keeps_worktree === true &&
      adminDirOf(project.gitDir, old.worktree_path) !== undefined &&
      !allocator.everyone.some(({ worktree_path }) => worktree_path === old.worktree_path);
    const reusesBranch = reusesWorktree || (old.keeps_branch === true && isIdle(old.branch_name, saved.tip));
    const name = allocator.name(old.name);
    const assignPorts = await allocator.portAssigner(config);
    const agent = allocator.add({
      ...old,
      ...home,
      ...(await assignPorts(old)),
      name,
      session: allocator.session(old.base_commit, name, name === old.name ? old.session : undefined),
      branch_name: reusesBranch ? old.branch_name : allocator.branch(old.branch_name),
      keeps_branch: reusesBranch || undefined,
      keeps_worktree: reusesWorktree || undefined,
      worktree_path: reusesWorktree
        ? old.worktree_path
        : allocator.folder(path.dirname(old.worktree_path), path.basename(old.worktree_path)),
      phase: 'restoring',
      operation,
      adopted: undefined,
      queued_under: undefined,
      updated_at: timestamp(),
    });
    const otherBranch =
      saved.branch !== old.branch_name && isIdle(saved.branch, saved.head) ? saved.branch : undefined;
    return { agent, otherBranch };
  });
}

/** Gives a worktree that has just been registered all that was saved of the agent's old one. */
async function fillAsSaved(ctx: Context, agent: Agent, saved: Saved, otherBranch: string | undefined) {
  const worktree = worktreeOf(ctx, agent);
  const kept = openKept(ctx, agent.git_dir, saved.kept);
  if (kept) await putBackGitState(worktree, { gitDir: agent.git_dir, branch: agent.branch_name }, kept);

  const wasOnItsOwn = saved.branch !== undefined && saved.head === (saved.tip ?? saved.head);
  // The other branches of a sandboxed agent were never in the repository, and come back from the kept folder.
  const wasKept = agent.sandbox && kept?.manifest.refs[branchRef(saved.branch ?? '')] === saved.head;
  const branch = (wasKept ? saved.branch : otherBranch) ?? (wasOnItsOwn ? agent.branch_name : undefined);
  if (branch) await git(worktree, ['symbolic-ref', 'HEAD', branchRef(branch)]);
  else await git(worktree, ['update-ref', '--no-deref', 'HEAD', saved.head]);

  const complaint = await restoreFiles(worktree, saved);
  if (complaint)
    ctx.warn(`A git filter failed, so some of ${agent.name}'s files may be as git stores them. ${complaint}`);
  await copyInto(worktree);
  await markProvided(worktree, kept?.manifest.paths);
  if (kept) await putBackFiles(worktree, agent.git_dir, kept);
  finishRestore(worktree, kept && keptIndex(kept));
  await worktree.privateGit?.exchange();
  if (kept) discardKept(ctx, kept.folder);
}

/** Gives an agent back the metadata that its kill put aside. The archive stays until `restore` has succeeded. */
export async function withArchivedMetadata(
  ctx: Context,
  agent: Agent,
  restore: () => Promise<void>,
): Promise<void> {
  const archive = ctx.paths.archive(agent.git_dir, agent.id);
  // A sandboxed program's folder may hold links, and sockets or pipes, which can't be copied.
  const filter = (file: string) => !(fs.lstatSync(file).isSocket() || fs.lstatSync(file).isFIFO());
  if (fs.existsSync(archive)) {
    removeAll(programFolder(ctx.paths.agent(agent.id)));
    fs.cpSync(archive, ctx.paths.agent(agent.id), { recursive: true, verbatimSymlinks: true, filter });
  }
  await restore();
  removeAll(archive);
}

/** Gives a recorded agent its metadata and its worktree as they were saved. */
async function restoreWorktreeHere(
  ctx: Context,
  agent: Agent,
  saved: Saved,
  otherBranch: string | undefined,
): Promise<Agent> {
  await withArchivedMetadata(ctx, agent, async () => {
    if (agent.keeps_worktree) return;
    makePrivateDir(path.dirname(agent.worktree_path));
    const tip = saved.tip ?? saved.head;
    const checkout = agent.keeps_branch ? [agent.branch_name] : onNewBranch(agent.branch_name, tip);
    await withWorktreeList(ctx, agent.git_dir, () =>
      registerWorktree(repositoryOf(ctx, agent), agent.worktree_path, checkout),
    );
    await fillAsSaved(ctx, agent, saved, otherBranch);
  });
  return agent;
}

declare module '../context.ts' {
  interface Hosts {
    restoreWorktree: typeof restoreWorktreeHere;
  }
}

export const restoreWorktree = perMachine(restoreWorktreeHere, (hosts) => hosts.restoreWorktree);

/** Brings a killed agent back, stopped. `operation` is the history entry that removed it. */
export async function restoreAgent(
  ctx: Context,
  project: Project,
  old: Agent,
  saved: Saved | undefined,
  operation: number,
): Promise<Agent> {
  if (!saved || !(await resolveCommit(project, saved.commit))) {
    const reason = saved
      ? `its snapshot ${saved.ref} has been deleted`
      : 'neither its worktree nor its branch was there to save';
    throw new MusterError('failed', `${old.name} can't be brought back: ${reason}.`);
  }
  return withLock(agentLock(ctx.paths, old.id), async () => {
    if (saved.kept && !openKept(ctx, project.gitDir, saved.kept))
      ctx.warn(
        `${old.name} comes back without what was kept beside its snapshot, which has expired: ${nameKept(saved.kept)}.`,
      );
    const { agent, otherBranch } = await enrol(ctx, project, old, saved, operation);
    try {
      return await restoreWorktree(ctx, agent, saved, otherBranch);
    } finally {
      await finishInterrupted(ctx, agent);
    }
  });
}
