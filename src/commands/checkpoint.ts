import { MusterError } from '../base/error.ts';
import { checkpoint } from '../fleet/checkpoint/checkpoint.ts';
import { checkpointAll, type QueueResult } from '../fleet/checkpoint/merge-queue.ts';
import { oneLine } from '../ui/escape.ts';
import { renderKills, renderLanding } from '../ui/reports.ts';
import type { Colours } from '../ui/terminal.ts';
import { NAME_ARGUMENT, nameAndText } from './agent-argument.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG, reportProblems } from './app.ts';
import { addLandingOptions } from './check-options.ts';
import { type EditOption, messageEditor } from './edit-message.ts';

type Options = Flags<typeof checkpointAll> &
  EditOption & { all?: boolean; message?: string; only?: string[]; timeout?: number };

function render(result: QueueResult, colours: Colours): string[] {
  if (result.outcome === 'skipped') return [oneLine(`Skipped ${result.name}: ${result.reason}`)];
  return [...renderLanding(result, colours), ...renderKills(result.kill ? [result.kill] : [])];
}

const problemOf = (result: QueueResult) =>
  result.outcome === 'skipped' ? result.problem : result.kill?.problem;

export const define: Define = (command, app) => {
  addLandingOptions(command)
    .description(
      "Commit an agent's pending work, rebase its commits onto your branch, check the result, and fast-forward your branch.",
    )
    .argument(...NAME_ARGUMENT)
    .argument('[message...]', 'the same as --message')
    .option('--only <path...>', "land only these files, folders or patterns; the rest stays the agent's work")
    .option('--all', 'land every finished task in turn, each checked on top of those before')
    .option('--best-guess', "with --all, land a task's first attempt even if the verdict is undecided")
    .option('--resolve', 'hand a conflict to the agent, and land once it is resolved')
    .option('--dry-run', 'check and say what would land, and change nothing')
    .option('--kill', 'kill the agent afterwards')
    .option(...JSON_FLAG)
    .action(async (first: string | undefined, rest: string[], options: Options) => {
      if (options.all && (first !== undefined || options.only)) {
        throw new MusterError(
          'usage',
          `Give either ${options.only ? '--only' : "an agent's name"} or --all.`,
          {
            hint: 'see: muster checkpoint --help',
          },
        );
      }
      const { name, words } = options.all
        ? { name: undefined, words: [] }
        : await nameAndText(app, first, rest);
      if (options.message !== undefined && (options.all || words.length > 0)) {
        throw options.all
          ? new MusterError('usage', 'One message does not fit every task.', {
              hint: 'use --edit with --all',
            })
          : new MusterError('usage', 'The message is given twice.', {
              hint: 'put all of it in quotes after -m',
            });
      }
      const edit = messageEditor(app.ctx, options);
      const input = {
        ...options,
        timeoutMs: options.timeout,
        message: words.length > 0 ? words.join(' ') : options.message,
      };
      const outcome =
        name === undefined
          ? await checkpointAll(app.ctx, input, edit)
          : await checkpoint(app.ctx, { ...input, name }, edit);
      const results = [outcome].flat();
      answer(app, options, outcome, () =>
        results.length > 0
          ? results.flatMap((result) => render(result, app.terminal.colours))
          : ['No agents.'],
      );
      reportProblems(app, results.map(problemOf));
    });
  examples(
    command,
    'muster checkpoint sarah "feat: authentication"',
    'muster checkpoint sarah --resolve --retry 2',
    'muster checkpoint sarah --only src/auth.ts docs -m "Add the login form"',
    'muster checkpoint --all --kill',
  );
};
