import type { Context } from '../context.ts';
import { ensureService } from '../service/ensure.ts';
import { readLog } from '../service/log.ts';
import { awaitService, findService, hasFailedToStart } from '../service/presence.ts';
import { serviceStatus } from '../service/status.ts';
import { stopService } from '../service/stop.ts';
import type { Finding } from './finding.ts';

const subject = 'service';
const hint = 'muster service logs';

/** The log's last entry without its time, as an end for a message. */
function lastWords({ paths }: Context): string {
  const entry = readLog(paths).findLast((line) => !line.startsWith(' '));
  return entry ? `; its log ends: ${entry.replace(/^\S+Z /, '')}` : '';
}

export async function checkService(ctx: Context): Promise<Finding[]> {
  await awaitService(ctx.paths);
  // The last start may have failed only because the command that was making it was killed.
  if (hasFailedToStart(ctx.paths)) ensureService(ctx);
  const { running, pid, answering, problems } = await serviceStatus(ctx.paths);
  if (answering) {
    const notes = problems.map((message): Finding => ({ level: 'note', subject, message, hint }));
    return [{ level: 'ok', subject, message: `running as pid ${pid}` }, ...notes];
  }
  if (running && !findService(ctx.paths)?.isOurs)
    return [{ level: 'note', subject, message: 'it runs in another container or on another machine' }];
  if (running) {
    const reason = `pid ${pid} doesn't answer`;
    const fix = () => stopService(ctx.paths).then(() => 'stopped, so that a new one starts');
    return [{ level: 'problem', subject, message: `${reason}${lastWords(ctx)}`, reason, fix }];
  }
  if (!hasFailedToStart(ctx.paths))
    return [{ level: 'ok', subject, message: 'not running; it starts when there are agents' }];
  const message = `it didn't start, so nothing happens while no command is open${lastWords(ctx)}`;
  return [{ level: 'problem', subject, message, hint }];
}
