import { InvalidArgumentError } from 'commander';
import { statusLabel } from '../agents/outcome.ts';
import { STATUSES, type Status } from '../agents/status.ts';
import { listed } from '../base/text/words.ts';
import type { Waited } from '../fleet/feed/wait.ts';
import { waitForWork } from '../fleet/tasks/wait.ts';
import { oneLine } from '../ui/escape.ts';
import { ALL_NAMES_ARGUMENT, namesOrHereOrAll } from './agent-argument.ts';
import { answer, type Define, duration, examples, type Flags, JSON_FLAG, reportProblems } from './app.ts';

type Options = Flags<typeof waitForWork> & { timeout?: number };

function statuses(value: string, earlier: Status[] = []): Status[] {
  const more = value.split(',').map((typed) => {
    const status = STATUSES.find((known) => known === typed.trim().toLowerCase());
    if (!status) throw new InvalidArgumentError(`The statuses are ${listed(STATUSES)}.`);
    return status;
  });
  return [...earlier, ...more];
}

function render({ name, status, outcome, exitCode, detail, request }: Waited): string {
  const label = status && outcome ? statusLabel({ status, outcome, exitCode }) : 'killed';
  const more = request?.summary ?? detail;
  return oneLine(`${name}: ${label}${more === null || more === label ? '' : ` (${more})`}`);
}

export const define: Define = (command, app) => {
  command
    .argument(...ALL_NAMES_ARGUMENT)
    .option('--any', 'return as soon as one gets there')
    .option('--until <status>', 'one or more statuses, with commas between (default: ready,exited)', statuses)
    .option('--timeout <duration>', 'give up with exit code 5 after this long, such as 90s or 10m', duration)
    .option(...JSON_FLAG)
    .action(async (typed: string[], options: Options) => {
      const names = await namesOrHereOrAll(app, typed);
      const { agents, problem } = await waitForWork(app.ctx, {
        ...options,
        names,
        timeoutMs: options.timeout,
      });
      if (agents.length === 0) app.terminal.note('There are no agents to wait for.');
      answer(app, options, agents, () => agents.filter(({ reached }) => reached).map(render));
      reportProblems(app, [problem]);
    });
  examples(command, 'muster wait --timeout 30m', 'muster wait --any --until waiting,ready');
};
