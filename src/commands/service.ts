import { Argument } from 'commander';
import { readLog } from '../fleet/service/log.ts';
import { type ServiceStatus, serviceStatus } from '../fleet/service/status.ts';
import { stopService } from '../fleet/service/stop.ts';
import { visible } from '../ui/escape.ts';
import { type App, answer, type Define, examples, JSON_FLAG, type JsonOption } from './app.ts';

function renderStatus({ running, pid, answering, version, startedAt, problems }: ServiceStatus): string[] {
  if (!running) return ['The service is not running. Any other command starts it when there are agents.'];
  if (!answering)
    return [
      `The service (pid ${pid}) is running, but doesn't answer. Commands work without it.`,
      'See why with muster service logs, or end it with muster service stop.',
    ];
  return [`The service is running: pid ${pid}, muster ${version}, since ${startedAt}.`, ...problems].map(
    visible,
  );
}

const ACTIONS = {
  async status(app: App, options: JsonOption) {
    answer(app, options, await serviceStatus(app.ctx.paths), renderStatus);
  },
  async stop(app: App, options: JsonOption) {
    const pid = await stopService(app.ctx.paths);
    answer(app, options, { stopped: pid !== undefined, pid: pid ?? null }, ({ stopped }) => [
      stopped
        ? `Stopped the service (pid ${pid}). Agents go on working, and the next command starts it again.`
        : 'The service is not running.',
    ]);
  },
  async logs(app: App, options: JsonOption) {
    answer(app, options, { lines: readLog(app.ctx.paths) }, ({ lines }) =>
      lines.length > 0 ? lines.map(visible) : ['The service has logged nothing.'],
    );
  },
};

export const define: Define = (command, app) => {
  command
    .description('Look at the background service, or stop it. It starts and ends by itself.')
    .addArgument(new Argument('[action]', 'what to do').choices(Object.keys(ACTIONS)).default('status'))
    .option(...JSON_FLAG)
    .action((action: keyof typeof ACTIONS, options: JsonOption) => ACTIONS[action](app, options));
  examples(command, 'muster service status --json', 'muster service logs', 'muster service stop');
};
