/** Watches all that one worker is doing, for when the user opens it from the Team panel. */
import { toProblem } from '../base/error.ts';
import { latestOnly } from '../base/poll.ts';
import { clip } from '../coder/tools/bounds.ts';
import { itemsOf, noticeItem } from '../coder/view-items.ts';
import { findAgent } from '../fleet/agent/find.ts';
import { findWorktree } from '../fleet/agent/locations.ts';
import type { Context } from '../fleet/context.ts';
import { followFleet } from '../fleet/feed/follow.ts';
import type { FleetUpdate } from '../fleet/feed/update.ts';
import { wantedForWork, workChanges } from '../fleet/feed/work.ts';
import { readScreen } from '../fleet/session/logs.ts';
import { measureAgent } from '../fleet/work/read-work.ts';
import { readPatch } from '../git/diff.ts';
import type { Item } from '../socket/view.ts';
import type { Agent } from '../state/record.ts';
import { followView, isBuiltin, storedThread } from './builtin-worker.ts';

export type Activity =
  { type: 'conversation'; items: Item[] } | { type: 'screen'; screen: string; diff: string };

const MAX_DIFF_CHARS = 512 * 1024;

const explain = (error: unknown) => toProblem(error).message;

/**
 * Makes a function that gives a worker's diff, and reads the patch again only when the work may have changed.
 */
function diffReader(ctx: Context): (worker: Agent, update: FleetUpdate) => Promise<string> {
  const hasChanged = workChanges();
  let reading = Promise.resolve('');
  let last = { version: '', diff: '' };
  async function read(worker: Agent): Promise<string> {
    const worktree = findWorktree(ctx, worker);
    if (!worktree) return '';
    const { version, isBulky, base, tree } = await measureAgent(ctx, worktree, worker);
    if (isBulky) return `Too much to show here. See: muster diff ${worker.name}`;
    if (version !== last.version)
      last = { version, diff: clip(await readPatch(worktree, base, await tree()), MAX_DIFF_CHARS) };
    return last.diff;
  }
  return (worker, update) => {
    if (hasChanged(update)) reading = read(worker).catch(explain);
    return reading;
  };
}

/** Calls `onActivity` at each change until the signal aborts. Rejects only if there is no such worker. */
export async function watchWorker(
  ctx: Context,
  name: string,
  onActivity: (activity: Activity) => void,
): Promise<void> {
  const { id } = await findAgent(ctx, name);
  const readDiff = diffReader(ctx);
  /** A key for the activity that was last passed on, so that the same activity is not passed on twice. */
  let shown = '';
  function show(key: string, activity: Activity): void {
    if (key === shown || ctx.signal.aborted) return;
    shown = key;
    onActivity(activity);
  }

  const report = (message: string) =>
    show(message, { type: 'conversation', items: [noticeItem(message, true)] });

  async function refresh(update: FleetUpdate): Promise<void> {
    const {
      statuses: [current],
      problem,
    } = update;
    if (ctx.signal.aborted) return;
    if (problem) return report(problem.message);
    // When the worker has been dismissed, its last activity stays in view.
    if (!current) return;
    const { agent, socket } = current;
    if (socket) {
      shown = '';
      return followView(socket, ({ items }) => onActivity({ type: 'conversation', items }), ctx.signal);
    }
    if (isBuiltin(agent) && shown === current.status) return;
    const items = isBuiltin(agent) ? itemsOf(storedThread(ctx, agent)) : [];
    if (items.length > 0) return show(current.status, { type: 'conversation', items });
    const [screen, diff] = await Promise.all([
      readScreen(ctx, id).then((lines) => lines.join('\n'), explain),
      readDiff(agent, update),
    ]);
    show(`${screen}\0${diff}`, { type: 'screen', screen, diff });
  }

  await followFleet(
    ctx,
    wantedForWork(id),
    latestOnly((update) => refresh(update).catch((error) => report(explain(error)))),
  );
}
