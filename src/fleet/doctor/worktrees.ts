import fs from 'node:fs';
import path from 'node:path';
import { setupMarker } from '../../agents/job.ts';
import { toProblem } from '../../base/error.ts';
import { listIfExists, lstatIfExists, realPathIfExists } from '../../base/files.ts';
import { branchRef, changeRefs, currentBranch, listRefs, resolveCommit } from '../../git/refs.ts';
import { adminDirAt, findAdminDir, listCheckouts } from '../../git/worktrees.ts';
import { type Agent, hasFiles } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import { hasWorkingFiles, lastKnownHead, reviveWorktree } from '../../worktree/repair.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { findWorktree, repositoryOf, worktreeOf } from '../agent/locations.ts';
import { withWorktreeList } from '../agent/worktree-list.ts';
import type { Context } from '../context.ts';
import { readAllSpares } from '../pool/spare-records.ts';
import type { Project } from '../project.ts';
import { withAgent } from '../recovery/lock-agents.ts';
import { isLocal } from '../remote-steps.ts';
import { deleteAgents } from '../removal/remove.ts';
import { endSessions } from '../session/end-processes.ts';
import type { Fault, Finding } from './finding.ts';
import { lostRepository } from './moved-repository.ts';

const STALE_GIT_LOCK_MS = 10 * 60_000;

async function lostWorktree(ctx: Context, agent: Agent): Promise<Fault> {
  const repository = repositoryOf(ctx, agent);
  const folder = agent.worktree_path;
  if (agent.keeps_worktree) {
    // Whoever made the folder may have removed it on purpose, so it is not made again.
    const message = `${folder}, which it adopted, is no longer a worktree`;
    return {
      level: 'problem',
      message,
      hint: `forget the agent, which leaves its branch: muster kill ${agent.name}`,
    };
  }
  const hasContent = hasWorkingFiles(folder);
  const found = {
    level: 'problem',
    message: hasContent
      ? `git no longer knows ${folder} as its worktree`
      : `its worktree ${folder} is missing`,
  } as const;
  if (
    fs.existsSync(adminDirAt(folder)) &&
    path.dirname(realPathIfExists(adminDirAt(folder)) ?? '') !== path.join(agent.git_dir, 'worktrees')
  ) {
    return {
      ...found,
      hint: `some other repository is there now; forget the agent with: muster kill ${agent.name} --force`,
    };
  }
  const adminDir = findAdminDir(agent.git_dir, folder);
  const elsewhere = (await listCheckouts(repository)).find(({ branch }) => branch === agent.branch_name);
  if (!adminDir && elsewhere) {
    return {
      ...found,
      hint: `its branch is checked out in ${elsewhere.path}; move that back with git worktree move, or: muster kill ${agent.name}`,
    };
  }
  if (adminDir || (await resolveCommit(repository, branchRef(agent.branch_name)))) {
    const repair = async () => {
      await withWorktreeList(ctx, agent.git_dir, () =>
        reviveWorktree(repository, folder, agent.branch_name, adminDir, () => worktreeOf(ctx, agent)),
      );
      if (hasContent) return 'registered again, with its files as they were';
      fs.rmSync(setupMarker(ctx.paths.agent(agent.id)), { force: true });
      return 'checked out again; edits that were never staged went with the folder';
    };
    return { ...found, repair };
  }
  if (hasContent)
    return {
      ...found,
      hint: `its branch is gone too; make one, and run this again: git branch ${agent.branch_name} ${agent.base_commit}`,
    };
  const repair = async () => {
    await endSessions(ctx, [agent]);
    await deleteAgents(ctx, [{ agent, tip: undefined }]);
    return 'forgotten, since its branch is gone too';
  };
  return { ...found, repair };
}

async function checkBranch(ctx: Context, agent: Agent, worktree: Worktree): Promise<Fault | undefined> {
  const ref = branchRef(agent.branch_name);
  const [branch, tip] = await Promise.all([currentBranch(worktree), resolveCommit(worktree, ref)]);
  if (branch !== agent.branch_name) {
    return {
      level: 'note',
      message: `its worktree is on ${branch ?? 'a detached HEAD'}, not on ${agent.branch_name}`,
    };
  }
  if (tip) return undefined;
  const repair = async () => {
    const to = lastKnownHead(worktree.adminDir) ?? agent.base_commit;
    await changeRefs(repositoryOf(ctx, agent), [{ ref, from: null, to }], 'doctor');
    return `made again at ${to.slice(0, 7)}`;
  };
  return { level: 'problem', message: `its branch ${agent.branch_name} is missing`, repair };
}

export async function checkAgent(
  ctx: Context,
  agent: Agent,
  here: Project | undefined,
): Promise<Fault | undefined> {
  const worktree = findWorktree(ctx, agent);
  if (!worktree) return lostRepository(ctx, agent, here) ?? lostWorktree(ctx, agent);
  const lock = path.join(worktree.adminDir, 'index.lock');
  if (Date.now() - (lstatIfExists(lock)?.mtimeMs ?? Date.now()) > STALE_GIT_LOCK_MS) {
    return {
      level: 'note',
      message: `git has held ${lock} for a long time`,
      hint: 'if no git command is running there, delete that file',
    };
  }
  return checkBranch(ctx, agent, worktree);
}

/** One broken worktree must not hide what is wrong with the others. */
function unreadable(error: unknown): Fault {
  const { message, output, hint } = toProblem(error);
  return { level: 'problem', message: `git can't read its worktree: ${output?.trim() || message}`, hint };
}

/**
 * Finds folders and branches that seem to be muster's but have no record. They may hold work, so they are only
 * reported.
 */
async function findStrays(ctx: Context, here: Project | undefined): Promise<Finding[]> {
  const root = realPathIfExists(ctx.paths.worktrees) ?? ctx.paths.worktrees;
  const folders = listIfExists(root)
    .filter((name) => !name.startsWith('.'))
    .map((name) => path.join(root, name));
  const refs = here ? [...(await listRefs(here, 'refs/heads')).keys()] : [];
  const known = new Set(
    readAgents(ctx.paths).flatMap((agent) => [agent.worktree_path, branchRef(agent.branch_name)]),
  );
  for (const { folder } of readAllSpares(ctx)) known.add(folder);
  const hint = 'muster leaves it alone; delete it yourself if it holds nothing you need';
  const stray =
    (subject: string) =>
    (thing: string): Finding[] =>
      known.has(thing) ? [] : [{ level: 'note', subject, message: `${thing} belongs to no agent`, hint }];
  return [
    ...folders.flatMap(stray('worktree')),
    ...refs.filter((ref) => /-[0-9a-f]{7}-\d{10}$/.test(ref)).flatMap(stray('branch')),
  ];
}

/** Compares the records of local agents with their worktrees and branches. */
export async function checkWorktrees(ctx: Context, here: Project | undefined): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const agent of readAgents(ctx.paths).filter(hasFiles).filter(isLocal)) {
    const fault = await checkAgent(ctx, agent, here).catch(unreadable);
    if (!fault) continue;
    const { repair, ...found } = fault;
    findings.push({ ...found, subject: agent.name, fix: repair && (() => withAgent(ctx, agent, repair)) });
  }
  return [...findings, ...(await findStrays(ctx, here))];
}
