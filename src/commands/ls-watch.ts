import { type FleetUpdate, watchFleet } from '../fleet/list/watch.ts';
import { renderAgents } from '../ui/agent-table.ts';
import type { App } from './app.ts';
import type { LsOptions } from './ls.ts';

/** Serves `ls -w` without a terminal: prints the list whenever it changes, or with `--json` one array a line. */
async function printChanges({ ctx, terminal }: App, options: LsOptions): Promise<void> {
  let last = '';
  const onUpdate = ({ agents, problem }: FleetUpdate) => {
    // `updatedAt` is ignored, so that an agent's output alone doesn't print the list again.
    const current = JSON.stringify(problem ?? agents.map(({ updatedAt, ...rest }) => rest));
    if (current === last) return;
    last = current;
    if (problem) terminal.error(problem);
    else if (options.json) terminal.json(agents, 0);
    else
      terminal.print([
        ...renderAgents(agents, { ...options, colours: terminal.colours, width: terminal.width() }),
        '',
      ]);
  };
  const input = { ...options, usage: options.usage || options.json };
  await watchFleet(ctx, input, { onUpdate, onNotice: ({ message }) => terminal.alert(message) });
}

export async function watchAgents(app: App, options: LsOptions): Promise<void> {
  if (options.json || !app.terminal.streams.stdout.isTTY) return printChanges(app, options);
  return (await import('./cockpit.ts')).runCockpit(app, options);
}
