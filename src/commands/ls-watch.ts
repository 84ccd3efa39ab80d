import { mayBeWorking } from '../agents/outcome.ts';
import { type FleetUpdate, watchFleet } from '../fleet/feed/watch.ts';
import type { AgentJson } from '../fleet/status/agent-json.ts';
import { withWholePrompts } from '../fleet/status/whole-prompts.ts';
import { renderAgents } from '../ui/agent-table.ts';
import type { App } from './app.ts';
import type { LsOptions } from './ls-options.ts';

/** Serves `ls -w` without a terminal: prints the list whenever it changes, or with `--json` one array a line. */
async function printChanges({ ctx, terminal }: App, options: LsOptions): Promise<void> {
  let last = '';
  // An agent's output alone doesn't print the list again. Its message counts only in JSON, once it has stopped working.
  const essentials = ({ updatedAt, lastMessage, ...rest }: AgentJson) =>
    options.json && !mayBeWorking(rest) ? { ...rest, lastMessage } : rest;
  const onUpdate = ({ agents, problem }: FleetUpdate) => {
    const current = JSON.stringify(problem ?? agents.map(essentials));
    if (current === last) return;
    last = current;
    if (problem) terminal.error(problem);
    else if (options.json) terminal.json(withWholePrompts(ctx, agents), 0);
    else
      terminal.print([
        ...renderAgents(agents, { ...options, colours: terminal.colours, width: terminal.width() }),
        '',
      ]);
  };
  const input = { ...options, usage: options.usage || options.json };
  await watchFleet(ctx, input, { onUpdate, alert: terminal.alert });
}

export async function watchAgents(app: App, options: LsOptions): Promise<void> {
  if (options.json || !app.terminal.streams.stdout.isTTY) return printChanges(app, options);
  return (await import('./cockpit.ts')).runCockpit(app, options);
}
