/**
 * Refills warm pools. Each refill is a child process with its caller's environment, because it must run at low
 * priority, which a process can't take for only part of its work. The agents that have just started need the
 * processor more.
 */
import path from 'node:path';
import { toProblem } from '../base/error.ts';
import { removeAll } from '../base/files.ts';
import { run } from '../base/run.ts';
import { lastLines } from '../base/text/words.ts';
import { backgroundCommand } from '../fleet/background-job.ts';
import type { Context } from '../fleet/context.ts';
import { listRefillRequests, type RefillRequest, readRefillRequest } from '../fleet/pool/refill-requests.ts';
import { changePoolSettings, readPoolSettings } from '../fleet/pool/spare-records.ts';
import { withStoredTrustOnly } from '../fleet/trust/unattended.ts';
import type { Service } from './job.ts';

const OUTPUT_LINES = 10;

/** A refill that fails is not tried again until the next `prompt` asks for one. */
async function refill(ctx: Context, log: Service['log'], { git_dir, checkout, env }: RefillRequest) {
  const { place, file, args } = backgroundCommand(withStoredTrustOnly({ ...ctx, env }), ['refill', checkout]);
  const { code, stderr } = await run(place, file, args, { signal: ctx.signal });
  if (code === 0 || ctx.signal.aborted) return;
  const output = lastLines(stderr, OUTPUT_LINES) || `it ended with code ${code}`;
  log(`Can't refill the pool of ${path.basename(checkout)}: ${output}`);
  // The refill records its own error, unless it was killed or couldn't open the repository.
  if (!readPoolSettings(ctx, git_dir).error) changePoolSettings(ctx, git_dir, { error: output });
}

export async function runRefills(ctx: Context, { feed, log }: Service): Promise<void> {
  /** Repositories are refilled side by side, so that one slow `setup` holds up no other. */
  const running = new Map<string, Promise<void>>();

  function startWaiting(): void {
    const waiting = new Map<string, { request: RefillRequest; files: string[] }>();
    for (const file of listRefillRequests(ctx.paths)) {
      const request = readRefillRequest(file);
      if (!request) removeAll(file);
      else
        waiting.set(request.git_dir, {
          request,
          files: [...(waiting.get(request.git_dir)?.files ?? []), file],
        });
    }
    for (const [gitDir, { request, files }] of waiting) {
      if (running.has(gitDir)) continue;
      const done = refill(ctx, log, request)
        .catch((error) => log(`Can't refill the pool of ${request.checkout}: ${toProblem(error).message}`))
        .then(() => {
          // A refill that was cut short is left for the next service.
          if (!ctx.signal.aborted) for (const file of files) removeAll(file);
          running.delete(gitDir);
        });
      running.set(gitDir, done);
    }
  }

  await feed.follow({ ids: [] }, startWaiting, ctx.signal).finally(() => Promise.all(running.values()));
}
