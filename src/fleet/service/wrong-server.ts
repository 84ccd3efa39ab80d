/**
 * The service watches the tmux server of the command that started it. If that was a stray one, such as a cron job
 * without the user's TMUX_TMPDIR, it would take every agent for stopped.
 */
import { isNewerBuild, runningBuild } from '../../base/build.ts';
import type { Env } from '../../base/env.ts';
import { readAgents } from '../../state/store.ts';
import { listPanes } from '../../tmux/panes.ts';
import type { Context } from '../context.ts';
import { writeLog } from './log.ts';
import type { Presence } from './presence.ts';
import { endService } from './stop.ts';

/**
 * Ends the service if the caller's tmux server has agents and the service's has none. That can't hold both ways, so two
 * callers never take turns. A newer build is left alone, because it would replace the caller's again.
 */
export async function endIfOnWrongServer({ env, paths }: Context, service: Presence): Promise<void> {
  if (!service.card || !service.isOurs || isNewerBuild(service.card.build, runningBuild().stamp)) return;
  const agents = readAgents(paths);
  const hasAgents = async (where: Env) =>
    (await listPanes(where)).some(({ tag }) => agents.some(({ id }) => tag.startsWith(id)));
  if (!(await hasAgents(env)) || (await hasAgents({ ...env, TMUX_TMPDIR: service.card.tmuxDir }))) return;
  writeLog(paths, `Replacing pid ${service.pid}, because the agents are on another tmux server.`);
  await endService(paths, service);
}
