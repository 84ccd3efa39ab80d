import { Argument } from 'commander';
import { EXIT_CODES, MusterError } from '../base/error.ts';
import { oneLine } from '../ui/escape.ts';
import { DEFAULT_ADDRESS, DEFAULT_PORT } from '../web/address.ts';
import { type Serving, stopWeb, webStatus } from '../web/instance.ts';
import { runWeb, settingsFrom, startWebInBackground, type WebFlags } from '../web/run.ts';
import {
  type App,
  answer,
  type Define,
  examples,
  JSON_FLAG,
  type JsonOption,
  repeatable,
  wholeNumber,
} from './app.ts';

type Options = JsonOption & WebFlags & { background?: boolean };

const NOT_RUNNING = 'muster web is not running.';

const describe = ({ url, roots, pid }: Serving) => [
  url,
  oneLine(`Serving ${roots.join(', ')} (pid ${pid}).`),
];

async function start(app: App, options: Options): Promise<void> {
  const settings = await settingsFrom(app.ctx, options);
  const ending = options.background ? 'To end it: muster web stop' : 'Ctrl+C ends it. Agents keep running.';
  const announce = (serving: Serving) => answer(app, options, serving, () => [...describe(serving), ending]);
  if (options.background) announce(await startWebInBackground(app.ctx, settings));
  else await runWeb(app.ctx, settings, announce);
}

async function manage(
  app: App,
  action: 'status' | 'stop',
  { json = false, ...others }: Options,
): Promise<void> {
  if (Object.keys(others).length > 0)
    throw new MusterError('usage', `web ${action} takes no flag but --json.`, {
      hint: 'see: muster web --help',
    });
  if (action === 'stop')
    return answer(app, { json }, await stopWeb(app.ctx), ({ stopped }) => [
      stopped ? 'Stopped the server.' : NOT_RUNNING,
    ]);
  const status = webStatus(app.ctx);
  answer(app, { json }, status, () => (status.running ? describe(status) : [NOT_RUNNING]));
  if (!status.running) app.exitCode = EXIT_CODES.failed;
}

export const define: Define = (command, app) => {
  command
    .description('Serve a page on which to review and steer the fleet, and print its address.')
    .addArgument(new Argument('[action]', 'for the server that is running').choices(['status', 'stop']))
    .option('--port <n>', `the port, or 0 for any that is free (default: ${DEFAULT_PORT})`, wholeNumber(0))
    .option(
      '--root <path>',
      'a folder that the page may work in; repeatable (default: this repository or folder)',
      repeatable,
    )
    .option('--host <address>', `the IP address to listen on (default: ${DEFAULT_ADDRESS})`)
    .option('--background', 'return once it is serving, and leave it running')
    .option('--new-token', 'replace the token, locking out the pages that are open')
    .option(...JSON_FLAG)
    .action((action: 'status' | 'stop' | undefined, options: Options) =>
      action ? manage(app, action, options) : start(app, options),
    );
  examples(command, 'muster web', 'muster web --background --root ~/code', 'muster web stop');
};
