import { type Started, startProblem } from '../fleet/start/start.ts';
import { oneLine } from '../ui/escape.ts';
import { type App, type JsonOption, reportProblems } from './app.ts';

/** Prints the agents that a command has started, under a headline. */
export async function printStarted(
  { terminal }: App,
  { json }: JsonOption,
  { agents }: Started,
  headline: string,
) {
  if (json) return terminal.json(agents);
  if (agents.length === 0) return;
  const { renderAgents } = await import('../ui/agent-table.ts');
  terminal.print([
    oneLine(headline),
    ...renderAgents(agents, { colours: terminal.colours, width: terminal.width() }),
  ]);
}

export const reportFailedStarts = (app: App, { failures }: Started) =>
  reportProblems(app, failures.map(startProblem));
