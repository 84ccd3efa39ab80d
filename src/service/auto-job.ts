/** The job behind `auto --background`. */
import type { Context } from '../fleet/context.ts';
import { createAnswerer } from '../fleet/messages/auto-approve.ts';
import { readBackgroundAuto } from '../state/background-auto.ts';
import type { Service } from './job.ts';
import { watchFromEachViewpoint } from './viewpoints.ts';

export function runBackgroundAuto(ctx: Context, { feed }: Service): Promise<void> {
  return watchFromEachViewpoint(ctx, feed, (there) => {
    const { answer, settled } = createAnswerer(there, ({ git_dir }) =>
      readBackgroundAuto(ctx.paths, git_dir),
    );
    return { take: ({ statuses }) => answer(statuses), settled };
  });
}
