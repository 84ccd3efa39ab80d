import { stripVTControlCharacters } from 'node:util';
import { type Command, Option } from 'commander';
import { EXIT_CODES } from '../base/error.ts';
import { shellWord } from '../base/text/words.ts';
import { type RunResult, runCommand } from '../fleet/session/run.ts';
import { visible } from '../ui/escape.ts';
import type { Colours } from '../ui/terminal.ts';
import {
  answer,
  commaList,
  type Define,
  examples,
  type Flags,
  JSON_FLAG,
  problemsOf,
  reportProblems,
  wholeNumber,
} from './app.ts';

type Options = Flags<typeof runCommand> & { agent?: string[] };

const OPERATOR = /^(&&|\|\||[|;&]|\d?(>>?|<)&?[\w./-]*)$/;
const PLAIN_OR_PATTERN = /^[\w@%+=:,./~*?${}[\]-]+$/;

/** Puts back the quotes that the user's shell took off, except on operators, variables and globs, which must work. */
const requoted = (word: string) =>
  OPERATOR.test(word) || PLAIN_OR_PATTERN.test(word) ? word : shellWord(word);

/**
 * Joins the words into one shell command. Flags after the first word belong to that command, unless every later word
 * is one of muster's own flags or its value, as in `muster run 'npm test' --delete`.
 */
function commandLine(command: Command, [first = '', ...rest]: string[]): string {
  const isOwn = (word: string) => command.options.find(({ long }) => long === word.split('=')[0]);
  const allOwn = rest.every(
    (word, n) =>
      isOwn(word) || command.options.some(({ long, required }) => required && long === rest[n - 1]),
  );
  if (!allOwn) return [first, ...rest.map(requoted)].join(' ');
  command.parseOptions(rest);
  return first;
}

function render({ name, exitCode, output, log, problem }: RunResult, colours: Colours): string[] {
  if (problem) return [];
  const outcome = exitCode === null ? 'its window was closed' : `exit ${exitCode}`;
  return [
    `${colours.bold(name)}: ${(exitCode === 0 ? colours.green : colours.red)(outcome)}`,
    ...(log ? [colours.dim(`(the end of the output; all of it is in ${visible(log)})`)] : []),
    ...(output ? [visible(stripVTControlCharacters(output)).trimEnd()] : []),
  ];
}

export const define: Define = (command, app) => {
  command
    .argument('<command...>', 'a shell command; put flags for muster before it')
    .option('--agent <name>', 'only in this agent; may be repeated', commaList)
    .option('--delete', 'close the windows afterwards')
    .option(
      '--jobs <n>',
      'how many to run at once (default: the number of cores, at least 4)',
      wholeNumber(1),
    )
    .addOption(new Option('--config <path>', 'accepted for Uzi; has no effect').hideHelp())
    .option(...JSON_FLAG)
    .passThroughOptions()
    .action(async (words: string[]) => {
      const line = commandLine(command, words);
      const options = command.opts<Options>();
      const results = await runCommand(app.ctx, { ...options, command: line, names: options.agent });
      answer(app, options, results, () => results.flatMap((result) => render(result, app.terminal.colours)));
      reportProblems(app, problemsOf(results));
      if (results.some(({ exitCode }) => exitCode !== 0)) app.exitCode = EXIT_CODES.failed;
    });
  examples(command, 'muster run --delete npm test', "muster run --agent sarah 'git log --oneline | head'");
};
