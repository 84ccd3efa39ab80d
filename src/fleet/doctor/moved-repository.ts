import fs from 'node:fs';
import path from 'node:path';
import { setupMarker } from '../../agents/job.ts';
import { realPathIfExists } from '../../base/files.ts';
import { adminDirAt, findAdminDir } from '../../git/worktrees.ts';
import type { Agent } from '../../state/record.ts';
import { patchAgents } from '../../state/store.ts';
import { updateBacklog } from '../../state/tasks.ts';
import { moveTrust } from '../../state/trust.ts';
import { hasWorkingFiles, reviveWorktree } from '../../worktree/repair.ts';
import { worktreeOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import type { Project } from '../project.ts';
import type { Fault } from './finding.ts';

/** Returns where a path is now, if it moved along with the repository. */
function carriedAlong(agent: Agent, here: Project, old: string): string | undefined {
  return realPathIfExists(path.resolve(here.gitDir, path.relative(agent.git_dir, old)));
}

/** Finds the agent's worktree and admin folder, if `here` is its repository at a new path. */
function findIn(here: Project, agent: Agent): { folder: string; adminDir: string } | undefined {
  const carried = carriedAlong(agent, here, agent.worktree_path);
  // After `git worktree repair`, git has the worktree registered under its new path.
  const adminDir =
    findAdminDir(here.gitDir, agent.worktree_path) ?? (carried && findAdminDir(here.gitDir, carried));
  if (!adminDir) return undefined;
  const cameAlong = carried && path.basename(adminDirAt(carried)) === path.basename(adminDir);
  return { adminDir, folder: cameAlong ? carried : agent.worktree_path };
}

export const goneRepository = ({ name, git_dir }: Agent): Fault => ({
  level: 'problem',
  message: `its repository ${git_dir} is gone`,
  hint: `if it moved, run muster doctor --fix there; if not: muster kill ${name} --force`,
});

/**
 * Assigns an agent, with its repository's history, tasks and trust, to the repository `here`. Returns what was done, in
 * words.
 */
export async function rejoin(ctx: Context, agent: Agent, here: Project, folder: string): Promise<string> {
  const from = ctx.paths.repository(agent.git_dir);
  const to = ctx.paths.repository(here.gitDir);
  if (fs.existsSync(from) && !fs.existsSync(to)) fs.renameSync(from, to);
  moveTrust(ctx.paths, agent.git_dir, here.gitDir);
  const moved = (file: string | undefined) =>
    file && (realPathIfExists(file) ?? carriedAlong(agent, here, file) ?? file);
  await updateBacklog(ctx.paths, here.gitDir, ({ runs }) => {
    for (const run of runs.filter(({ checkout }) => checkout === agent.checkout))
      Object.assign(run, {
        checkout: here.checkout,
        cwd: moved(run.cwd),
        config_file: moved(run.config_file),
      });
  });
  await patchAgents(ctx.paths, [agent], {
    git_dir: here.gitDir,
    checkout: here.checkout,
    worktree_path: folder,
    config_file: moved(agent.config_file),
  });
  return `joined to ${here.checkout}`;
}

/** Returns undefined if the agent's repository is where it was. A link or a new clone at the old path doesn't count. */
export function lostRepository(ctx: Context, agent: Agent, here: Project | undefined): Fault | undefined {
  const isThere = realPathIfExists(agent.git_dir) === agent.git_dir;
  if (isThere && findAdminDir(agent.git_dir, agent.worktree_path)) return undefined;
  const found = here && here.gitDir !== agent.git_dir && findIn(here, agent);
  if (!here || !found) return isThere ? undefined : goneRepository(agent);
  const repair = async () => {
    const { folder, adminDir } = found;
    const hadFiles = hasWorkingFiles(folder);
    const moved = { ...agent, git_dir: here.gitDir, checkout: here.checkout, worktree_path: folder };
    await reviveWorktree(here, folder, agent.branch_name, adminDir, () => worktreeOf(ctx, moved));
    if (!hadFiles) fs.rmSync(setupMarker(ctx.paths.agent(agent.id)), { force: true });
    return `${await rejoin(ctx, agent, here, folder)}${hadFiles ? '' : ', and its missing worktree checked out again'}`;
  };
  return { level: 'problem', message: `its repository has moved from ${agent.git_dir}`, repair };
}
