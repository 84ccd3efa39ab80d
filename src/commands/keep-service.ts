import fs from 'node:fs';
import type { Context } from '../fleet/context.ts';
import { ensureService } from '../fleet/service/ensure.ts';
import { findService } from '../fleet/service/presence.ts';

const EVERY_MS = 2000;

async function startIfNeeded(ctx: Context): Promise<void> {
  if (!fs.existsSync(ctx.paths.data)) return;
  if (findService(ctx.paths) || (await import('../service/jobs.ts')).hasWork(ctx)) ensureService(ctx);
}

/**
 * Runs a command, and sees that the service runs whenever it has work: while the command lasts, which for `mcp` or
 * `ls -w` may be days, and when it ends. A short command thus doesn't share the processor with a starting service.
 */
export async function keepingService<T>(ctx: Context, command: () => Promise<T>): Promise<T> {
  // An unreadable state is ignored here. A command that needs the state reports it.
  const check = () => startIfNeeded(ctx).catch(() => {});
  const timer = setInterval(check, EVERY_MS).unref();
  try {
    return await command();
  } finally {
    clearInterval(timer);
    await check();
  }
}
