import type { Attempt } from '../fleet/compare/compare.ts';
import { pick } from '../fleet/compare/pick.ts';
import { canLand } from '../fleet/compare/rank.ts';
import { renderComparison } from '../ui/compare-table.ts';
import { chooseOne } from '../ui/confirm.ts';
import { renderKills, renderLanding } from '../ui/reports.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG, reportProblems, wholeNumber } from './app.ts';
import { addLandingOptions } from './check-options.ts';
import { type EditOption, messageEditor } from './edit-message.ts';

type Options = Flags<typeof pick> & EditOption & { timeout?: number };

export const define: Define = (command, app) => {
  addLandingOptions(command)
    .description(
      'Land the attempt that is shown to work, exactly as it was checked, and kill the others that are not at work. If nothing is shown, ask, or with no terminal land nothing and exit 4. One undo reverses it all.',
    )
    .argument('[name]', 'land this attempt, of whichever batch and finished or not, instead of the best')
    .option('--batch <id>', 'pick from this batch, as ls names it (default: the one that has work)')
    .option('--best-guess', 'land the first attempt even if the verdict is undecided')
    .option('--wait', 'wait until the attempts have finished, and judge each as it does')
    .option('--keep', "don't kill the other attempts")
    .option(
      '--jobs <n>',
      'how many to check at once (default: the number of cores, from 2 to 4)',
      wholeNumber(1),
    )
    .option(...JSON_FLAG)
    .action(async (name: string | undefined, options: Options) => {
      const { colours, width, streams } = app.terminal;
      let isShown = name !== undefined;
      async function ask(attempts: Attempt[]): Promise<string | undefined> {
        app.terminal.print(renderComparison(attempts, colours, width()));
        isShown = true;
        const names = attempts.filter(canLand).map((attempt) => attempt.name);
        return chooseOne(app.terminal, 'Which attempt should land?', names);
      }
      const canAsk = streams.stdin.isTTY && streams.stdout.isTTY && !options.json;
      const input = { ...options, name, timeoutMs: options.timeout };
      const picked = await pick(app.ctx, input, canAsk ? ask : undefined, messageEditor(app.ctx, options));
      answer(app, options, picked, ({ attempts, landed, kills }) => [
        ...(isShown ? [] : renderComparison(attempts, colours, width())),
        ...(landed ? renderLanding(landed, colours) : []),
        ...renderKills(kills),
      ]);
      reportProblems(app, [picked.problem, ...picked.kills.map(({ problem }) => problem)]);
    });
  examples(command, 'muster pick --wait', 'muster pick sarah -m "fix: flaky upload test" --keep');
};
