import fs from 'node:fs';
import { latestOnly } from '../base/poll.ts';
import type { Context } from '../fleet/context.ts';
import { ensureService } from '../fleet/service/ensure.ts';
import { findService } from '../fleet/service/presence.ts';

const EVERY_MS = 2000;

async function isWorthStarting(ctx: Context): Promise<boolean> {
  const [{ hasWork }, { readAgents }] = await Promise.all([
    import('../service/jobs.ts'),
    import('../state/store.ts'),
  ]);
  const agents = readAgents(ctx.paths);
  // While the first agents' files are being checked out, there is nothing to watch, and no processor to spare.
  const areAllStarting = agents.length > 0 && agents.every(({ phase }) => phase === 'starting');
  return !areAllStarting && hasWork(ctx);
}

async function startIfNeeded(ctx: Context): Promise<void> {
  if (!fs.existsSync(ctx.paths.data)) return;
  const service = findService(ctx.paths);
  if (service?.card && service.card.tmuxDir !== ctx.env.TMUX_TMPDIR)
    await (await import('../fleet/service/wrong-server.ts')).endIfOnWrongServer(ctx, service);
  if (service || (await isWorthStarting(ctx))) ensureService(ctx);
}

/** Moves the queue from this process while the service can't, so that a `wait` for queued agents still ends. */
async function standIn(ctx: Context): Promise<void> {
  const service = findService(ctx.paths);
  if (service ? !service.isStopped : !fs.existsSync(ctx.paths.serviceStarting)) return;
  await (await import('../fleet/queue/admit.ts')).admitEverywhere(ctx);
}

/**
 * Runs a command, and sees that the service runs whenever it has work: while the command lasts, which for `mcp` or
 * `ls -w` may be days, and when it ends. A short command thus doesn't share the processor with a starting service.
 */
export async function keepingService<T>(ctx: Context, command: () => Promise<T>): Promise<T> {
  // An unreadable state is ignored here. A command that needs the state reports it.
  const check = () => startIfNeeded(ctx).catch(() => {});
  const done = new AbortController();
  const tend = latestOnly<void>(() => standIn({ ...ctx, signal: done.signal }).catch(() => {}));
  const timer = setInterval(() => {
    tend();
    void check();
  }, EVERY_MS).unref();
  try {
    return await command();
  } finally {
    clearInterval(timer);
    done.abort();
    await check();
  }
}
