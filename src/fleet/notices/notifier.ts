/** The two kinds of watcher that announce events: the service, and a command that is open. */
import { toProblem } from '../../base/error.ts';
import type { Context } from '../context.ts';
import { seemsHung } from '../service/ensure.ts';
import { asLauncher } from '../service/launcher.ts';
import { findService } from '../service/presence.ts';
import type { AgentStatus } from '../status/read-status.ts';
import { claim, confirm, markAnnounced, noticeOf, wasAnnounced } from './announce.ts';
import { isAtDesktop } from './desktop.ts';
import { isPlainExit } from './event.ts';
import { createGatherer, type Gatherer, type Group } from './gather.ts';
import { inOneLine, type Notice } from './notice.ts';
import { notifyCommandFor, sendNotice } from './send.ts';

export type Notifier = {
  /** Takes a reading of the feed, and doesn't wait for the notices that it sets off. */
  take(reading: { statuses: readonly AgentStatus[]; readAt: number }): void;
  /** Resolves once the notices that are under way have been sent. */
  settled(): Promise<unknown>;
};

/** Rings a terminal's bell. With a `message`, the terminal should show that too. */
export type Alert = (message: string | undefined) => void;

function notifierOf(ctx: Context, gatherer: Gatherer, handle: (group: Group) => Promise<void>) {
  const underWay = new Set<Promise<unknown>>();
  function start(work: Promise<void>): void {
    const done: Promise<unknown> = work
      .catch((error) => ctx.signal.aborted || ctx.warn(toProblem(error).message))
      .finally(() => underWay.delete(done));
    underWay.add(done);
  }
  const notifier: Notifier = {
    take({ statuses, readAt }) {
      for (const group of gatherer.take(statuses, readAt)) start(handle(group));
    },
    settled: () => Promise.all(underWay),
  };
  return { notifier, start };
}

/**
 * The service's notifier, which also announces what happened while no service ran. It calls `send` with the context of
 * the command that launched the agent.
 */
export function createServiceNotifier(
  ctx: Context,
  send: (launcher: Context, notice: Notice) => Promise<void>,
): Notifier {
  const gatherer = createGatherer(
    (seen, before) => wasAnnounced(ctx, seen) || (isPlainExit(seen, before) && markAnnounced(ctx, seen)),
  );
  return notifierOf(ctx, gatherer, async (group) => {
    const launcher = asLauncher(ctx, group[0].agent);
    const notice = await noticeOf(launcher, await claim(ctx, await confirm(ctx, group, gatherer)));
    if (notice) await send(launcher, notice);
  }).notifier;
}

function isServiceSound({ paths }: Context): boolean {
  const service = findService(paths);
  return service !== undefined && !service.isStopped && !seemsHung(service);
}

/**
 * An open command's notifier, for what happens while it watches. It leaves the notices to the service, unless there is
 * none. `finish` announces at once what it has seen, since the script that ran the command may kill the agents next.
 */
export function createCommandNotifier(ctx: Context, alert?: Alert): Notifier & { finish(): Promise<void> } {
  let isFirstReading = true;
  const gatherer = createGatherer((seen, before) => isFirstReading || isPlainExit(seen, before));
  const ring = alert && createBell(ctx, alert);

  async function handle(group: Group, isLeftToService: boolean): Promise<void> {
    const events = await confirm(ctx, group, gatherer);
    await ring?.(events);
    const notice = isLeftToService ? undefined : await noticeOf(ctx, await claim(ctx, events));
    if (notice) await sendNotice(ctx, notice);
  }

  const { notifier, start } = notifierOf(ctx, gatherer, (group) => handle(group, isServiceSound(ctx)));
  return {
    ...notifier,
    take(reading) {
      notifier.take(reading);
      isFirstReading = false;
    },
    async finish() {
      for (const group of gatherer.drain()) start(handle(group, false));
      await notifier.settled();
    },
  };
}

/** A `notify` command replaces the bell. The terminal shows the text only where the desktop won't, as over SSH. */
function createBell(ctx: Context, alert: Alert) {
  return async (events: readonly AgentStatus[]): Promise<void> => {
    const notice = await noticeOf(ctx, events);
    if (!notice || (await notifyCommandFor(ctx, notice)) !== undefined) return;
    alert(isAtDesktop(ctx.env) ? undefined : inOneLine(notice));
  };
}
