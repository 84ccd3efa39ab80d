/** A sandboxed agent can leave its private git folder in a state in which git fails or hangs. It must still be removable. */
import fs from 'node:fs';
import path from 'node:path';
import { MusterError, toProblem } from '../../base/error.ts';
import { makePrivateDir, removeAll, uniqueId } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { gitLayoutOf } from '../../sandbox/git/layout.ts';
import { exchangeLock } from '../../state/locks.ts';
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';

/** How long each git in the sandbox may take before a forced removal gives up on the folder. */
const FORCED_LIMIT_MS = 60_000;

/** No exchange runs meanwhile, and the next one makes the private folder again from the repository if it is gone. */
function replace(ctx: Context, agent: Agent, from: string, to: string): Promise<void> {
  const move = () => {
    makePrivateDir(path.dirname(to));
    removeAll(to);
    fs.renameSync(from, to);
  };
  const options = { timeoutMs: Number.POSITIVE_INFINITY, signal: ctx.signal };
  return withLock(exchangeLock(ctx.paths, agent.id), move, options);
}

/**
 * Saves a sandboxed agent with `save`. If that fails and `force` is set, the private git folder is set aside, and the
 * agent's files are saved on the last commit that reached the repository. Nothing ever deletes such a folder.
 */
export async function saveSandboxed<T>(
  ctx: Context,
  agent: Agent,
  force: boolean,
  save: (ctx: Context, agent: Agent, force: boolean) => Promise<T>,
): Promise<T> {
  const { root } = gitLayoutOf(ctx.paths, agent.id);
  if (!fs.existsSync(root)) return save(ctx, agent, force);
  try {
    return await save(force ? { sandboxLimitMs: FORCED_LIMIT_MS, ...ctx } : ctx, agent, false);
  } catch (error) {
    const { kind, message, output } = toProblem(error);
    if (kind === 'interrupted') throw error;
    const hint = `put that right and try again, or save what can be saved: muster kill ${agent.name} --force`;
    if (!force) throw new MusterError(kind, message, { output, hint, cause: error });

    const aside = path.join(ctx.paths.repository(agent.git_dir), 'damaged', `${agent.id}-${uniqueId()}`);
    await replace(ctx, agent, root, aside);
    const saved = await save({ ...ctx, sandboxLimitMs: FORCED_LIMIT_MS }, agent, true).catch(
      async (again) => {
        await replace(ctx, agent, aside, root);
        throw again;
      },
    );
    ctx.warn(
      `${message} ${agent.name}'s files are saved on its last sound commit. Its sandbox's git folder, with any later commit, other branch or stash, is set aside in ${aside}.`,
    );
    return saved;
  }
}
