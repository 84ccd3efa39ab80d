import { describeSync } from '../base/text/sync-words.ts';
import { syncAgents } from '../fleet/sync/sync.ts';
import { oneLine } from '../ui/escape.ts';
import { ALL_NAMES_ARGUMENT, namesOrHereOrAll } from './agent-argument.ts';
import { answer, type Define, duration, examples, type Flags, JSON_FLAG, reportProblems } from './app.ts';

export const define: Define = (command, app) => {
  command
    .description(
      "Bring each agent's base branch into it, and keep its uncommitted work: by rebase, or by merge if its branch is pushed or yours.",
    )
    .argument(...ALL_NAMES_ARGUMENT)
    .option('--resolve', 'hand a conflict to the agent, and wait until it is resolved')
    .option('--timeout <duration>', 'the longest wait for an agent to resolve one (default: 30m)', duration)
    .option(...JSON_FLAG)
    .action(async (typed: string[], options: Flags<typeof syncAgents> & { timeout?: number }) => {
      const names = await namesOrHereOrAll(app, typed);
      const results = await syncAgents(app.ctx, { ...options, names, timeoutMs: options.timeout });
      answer(app, options, results, () =>
        results.length > 0
          ? results.flatMap((result) => (result.problem ? [] : oneLine(describeSync(result))))
          : ['No agents to sync.'],
      );
      reportProblems(
        app,
        results.map(({ problem }) => problem),
      );
    });
  examples(command, 'muster sync', 'muster sync sarah --resolve');
};
