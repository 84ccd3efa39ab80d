/** Finds an agent's metadata files, panes, worktree and repository. */

import fs from 'node:fs';
import { type JobSlot, paneTag } from '../../agents/job.ts';
import type { Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { isInside, realPathIfExists } from '../../base/files.ts';
import { groupBy } from '../../base/group.ts';
import { adminDirAt, adminDirOf } from '../../git/worktrees.ts';
import { type AgentFile, agentFile } from '../../state/agent-files.ts';
import type { Agent } from '../../state/record.ts';
import { hasFiles } from '../../state/record.ts';
import type { Pane } from '../../tmux/panes.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import type { Context } from '../context.ts';
import { inSandboxOf } from './in-sandbox.ts';

export function slotOf(ctx: Context, agent: Agent, role = 'agent'): JobSlot {
  return { dir: ctx.paths.agent(agent.id), agentId: agent.id, role };
}

export const metadataFile = (ctx: Context, agent: Agent, name: AgentFile) =>
  agentFile(ctx.paths.agent(agent.id), name);

export function paneOf(panes: readonly Pane[], agent: Agent, role = 'agent'): Pane | undefined {
  const tag = paneTag(agent.id, role);
  return panes.find((pane) => pane.tag === tag);
}

export function panesOf(panes: readonly Pane[], agent: Agent): Pane[] {
  return panes.filter((pane) => pane.tag.startsWith(paneTag(agent.id, '')));
}

type Home = Pick<Agent, 'git_dir' | 'checkout'>;

/**
 * Returns where to run git for the agent's repository: the user's checkout, or the git folder if the checkout is
 * gone.
 */
export function repositoryOf(ctx: Context, { git_dir, checkout }: Home): Place {
  const adminDir = realPathIfExists(adminDirAt(checkout));
  if (adminDir && isInside(git_dir, adminDir)) return { cwd: checkout, env: ctx.env };
  // safe.bareRepository guards against a git folder that is found by chance, but this one was recorded from a
  // checkout.
  const GIT_CONFIG_PARAMETERS = `${ctx.env.GIT_CONFIG_PARAMETERS ?? ''} 'safe.bareRepository=all'`.trim();
  if (fs.existsSync(git_dir)) return { cwd: git_dir, env: { ...ctx.env, GIT_CONFIG_PARAMETERS } };
  throw new MusterError('failed', `The repository at ${git_dir} has been moved or deleted.`, {
    hint: 'if it moved, run muster doctor --fix in its new place',
  });
}

/** Returns undefined if the folder is gone or on another machine, or is no longer this agent's worktree. */
export function findWorktree(ctx: Context, agent: Agent): Worktree | undefined {
  const adminDir = !agent.host && adminDirOf(agent.git_dir, agent.worktree_path);
  if (!adminDir) return undefined;
  const scratchDir = metadataFile(ctx, agent, 'git');
  return inSandboxOf(ctx, agent, {
    cwd: agent.worktree_path,
    env: ctx.env,
    adminDir,
    scratchDir,
    checkout: agent.checkout,
    copied: agent.copied ?? [],
    setupRecordDir: ctx.paths.agent(agent.id),
  });
}

export function worktreeOf(ctx: Context, agent: Agent): Worktree {
  const worktree = findWorktree(ctx, agent);
  if (worktree) return worktree;
  throw new MusterError('failed', `${agent.name} has no worktree at ${agent.worktree_path}.`, {
    hint: hasFiles(agent) ? 'see what can be repaired: muster doctor' : `it is ${agent.phase}; see muster ls`,
  });
}

export function groupByRepository<T>(items: readonly T[], agentOf: (item: T) => Agent): [T, ...T[]][] {
  return groupBy(items, (item) => agentOf(item).git_dir);
}
