import type { Context } from '../fleet/context.ts';
import { type Tender, tendBacklog } from '../fleet/tasks/tend.ts';
import { listOpenBacklogs } from '../state/open-backlogs.ts';
import type { Service } from './job.ts';
import { notifyUser } from './notices-job.ts';

/** Tends every backlog that is open. */
export async function runBacklogs(ctx: Context, service: Service): Promise<void> {
  const tended = new Map<string, ReturnType<typeof tendBacklog>>();
  const tenderOf = (gitDir: string): Tender => ({
    ...service,
    notify: (sender, notice) => notifyUser(sender, service, notice, gitDir),
  });
  try {
    await service.feed.follow(
      {},
      ({ statuses, problem }) => {
        for (const gitDir of problem ? [] : listOpenBacklogs(ctx.paths)) {
          const backlog = tended.get(gitDir) ?? tendBacklog(ctx, tenderOf(gitDir), gitDir);
          tended.set(gitDir, backlog);
          backlog.update(statuses);
        }
      },
      ctx.signal,
    );
  } finally {
    await Promise.all([...tended.values()].map(({ settled }) => settled()));
  }
}
