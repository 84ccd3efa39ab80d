import { pick } from '../fleet/compare/pick.ts';
import { renderComparison } from '../ui/compare-table.ts';
import { renderKills, renderLanding } from '../ui/reports.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG, reportProblems, wholeNumber } from './app.ts';
import { addLandingOptions } from './check-options.ts';

type Options = Flags<typeof pick> & { timeout?: number };

export const define: Define = (command, app) => {
  addLandingOptions(command)
    .description(
      'Check the attempts of the latest batch, land the best finished one exactly as it was checked, and kill the others that are not at work. One undo reverses it all.',
    )
    .argument('[name]', 'land this attempt, of whichever batch and finished or not, instead of the best')
    .option(
      '-m, --message <text>',
      'for the commit of pending work, or of a squash (default: from the prompt)',
    )
    .option('--wait', 'first wait until the attempts have finished')
    .option('--keep', "don't kill the other attempts")
    .option(
      '--jobs <n>',
      'how many to check at once (default: the number of cores, from 2 to 4)',
      wholeNumber(1),
    )
    .option(...JSON_FLAG)
    .action(async (name: string | undefined, options: Options) => {
      const { colours, width } = app.terminal;
      const picked = await pick(app.ctx, { ...options, name, timeoutMs: options.timeout });
      answer(app, options, picked, ({ attempts, landed, kills }) => [
        ...(name === undefined ? renderComparison(attempts, colours, width()) : []),
        ...(landed ? renderLanding(landed, colours) : []),
        ...renderKills(kills),
      ]);
      reportProblems(app, [picked.problem, ...picked.kills.map(({ problem }) => problem)]);
    });
  examples(command, 'muster pick --wait', 'muster pick sarah -m "fix: flaky upload test" --keep');
};
