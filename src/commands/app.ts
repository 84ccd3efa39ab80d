/** What the commands share: their context, the `--json` flag, the parsers of flags and the reporting of results. */
import { type Command, InvalidArgumentError } from 'commander';
import { EXIT_CODES, type Problem } from '../base/error.ts';
import { parseDuration } from '../base/text/duration.ts';
import type { Context } from '../fleet/context.ts';
import type { Terminal } from '../ui/terminal.ts';

/** Every command is given this. A command that fails without throwing sets `exitCode`. */
export type App = { ctx: Context; terminal: Terminal; exitCode: number };

/** Adds a command's arguments, flags and action to the bare `command` that the registry has named. */
export type Define = (command: Command, app: App) => void;

/** A command as the registry lists it. */
export type Entry = {
  name: string;
  aliases?: string[];
  summary: string;
  /** Whether the command may ask in a terminal for the project to be trusted. Servers and full-screen ones never do. */
  asksForTrust?: boolean;
  /** Imports the command's file when it is used, so that no command pays for another's imports. */
  load(): Promise<{ define: Define }>;
};

export type JsonOption = { json?: boolean };

/** The options of a command whose flags are named after its use case's inputs, and so can be passed straight on. */
export type Flags<UseCase extends (ctx: Context, input: never, ...rest: never[]) => unknown> = JsonOption &
  Partial<Parameters<UseCase>[1]>;

export const JSON_FLAG = ['--json', 'print the result as JSON'] as const;

export function examples(command: Command, ...lines: string[]): Command {
  return command.addHelpText(
    'after',
    `\nExample${lines.length > 1 ? 's' : ''}:\n${lines.map((line) => `  ${line}`).join('\n')}`,
  );
}

/** Prints a result, as JSON or for people. */
export function answer<T>(
  { terminal }: App,
  { json }: JsonOption,
  result: T,
  render: (result: T) => string[],
): void {
  if (json) terminal.json(result);
  else terminal.print(render(result));
}

export const problemsOf = (results: readonly { problem?: Problem | undefined }[]) =>
  results.map(({ problem }) => problem);

/** Prints the problems and sets the exit code: that of their kind if they share one, and otherwise that of `failed`. */
export function reportProblems(app: App, problems: readonly (Problem | undefined)[]): void {
  const real = problems.filter((problem) => problem !== undefined);
  for (const problem of real) app.terminal.error(problem);
  const [kind, other] = new Set(real.map((problem) => problem.kind));
  if (kind) app.exitCode = EXIT_CODES[other ? 'failed' : kind];
}

export function wholeNumber(least: number) {
  return (value: string): number => {
    if (/^\d{1,9}$/.test(value.trim()) && Number(value) >= least) return Number(value);
    throw new InvalidArgumentError(`It must be a whole number, ${least} or more.`);
  };
}

/** Collects the values of a flag that may be repeated. */
export const repeatable = (value: string, earlier: string[] = []) => [...earlier, value];

/** Collects the values of a flag that may be repeated, each time with a comma-separated list. */
export const commaList = (value: string, earlier: string[] = []) => [...earlier, ...value.split(',')];

export function duration(value: string): number {
  const ms = parseDuration(value);
  if (ms === undefined)
    throw new InvalidArgumentError('It must be a length of time, such as 90s, 10m or 1h30m.');
  return ms;
}
