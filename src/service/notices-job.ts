/** The job that tells the user when an agent needs them, ends a turn or dies. */
import type { Context } from '../fleet/context.ts';
import { type Notice, textOf } from '../fleet/notices/notice.ts';
import { createServiceNotifier } from '../fleet/notices/notifier.ts';
import { sendNotice } from '../fleet/notices/send.ts';
import type { Service } from './job.ts';
import { watchFromEachViewpoint } from './viewpoints.ts';

const WHAT = "Can't notify you";

const WAYS = {
  notify: 'Notified by the notify command',
  desktop: 'Notified on the desktop',
  tmux: 'Notified in tmux',
  nobody: 'Found no desktop and no attached tmux client to notify',
};

/**
 * Sends a notice from any job, with the environment of `caller`. It never throws: the log says which way the notice
 * went, and a failure shows in `ls` until the repository's next notice is sent.
 */
export async function notifyUser(
  caller: Context,
  service: Service,
  notice: Notice,
  gitDir?: string,
): Promise<void> {
  try {
    const way = await sendNotice(caller, notice);
    const { repository, headline } = textOf(notice);
    service.log(`${WAYS[way]} (${repository}): ${headline}`);
    service.resolve(WHAT, gitDir);
  } catch (error) {
    service.report(WHAT, error, gitDir);
  }
}

export function runNotices(ctx: Context, service: Service): Promise<void> {
  const send = (launcher: Context, notice: Notice) =>
    notifyUser(launcher, service, notice, notice.agents?.[0]?.git_dir);
  return watchFromEachViewpoint(ctx, service.feed, (there) => createServiceNotifier(there, send));
}
