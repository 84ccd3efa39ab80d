import { compare } from '../fleet/compare/compare.ts';
import { adviceOnVerdict } from '../fleet/compare/no-winner.ts';
import { renderCheckLogs, renderComparison } from '../ui/compare-table.ts';
import { oneLine } from '../ui/escape.ts';
import {
  answer,
  type Define,
  examples,
  type Flags,
  JSON_FLAG,
  problemsOf,
  reportProblems,
  wholeNumber,
} from './app.ts';
import { addCheckOptions } from './check-options.ts';

type Options = Flags<typeof compare> & { logs?: string };

export const define: Define = (command, app) => {
  addCheckOptions(command)
    .description('Check each attempt as it would land, run their tests on one another, and give a verdict.')
    .argument('[names...]', 'the agents (default: the latest batch that has work)')
    .option('--batch <id>', 'compare this batch, as ls names it')
    .option('--logs <name>', "print the output of this agent's failed checks")
    .option(
      '--jobs <n>',
      'how many to check at once (default: the number of cores, from 2 to 4)',
      wholeNumber(1),
    )
    .option(...JSON_FLAG)
    .action(async (names: string[], options: Options) => {
      const { colours, width } = app.terminal;
      const attempts = await compare(app.ctx, { ...options, names: options.logs ? [options.logs] : names });
      const pick = options.batch ? `muster pick --batch ${options.batch}` : 'muster pick';
      const advice = adviceOnVerdict(attempts, pick);
      answer(app, options, attempts, () =>
        options.logs
          ? attempts.flatMap((attempt) => renderCheckLogs(attempt, colours))
          : [
              ...renderComparison(attempts, colours, width()),
              ...(advice ? [oneLine(`hint: ${advice}`)] : []),
            ],
      );
      reportProblems(app, problemsOf(attempts));
    });
  examples(
    command,
    'muster compare',
    'muster compare --logs sarah',
    "muster compare sarah john --check 'npm run e2e'",
  );
};
