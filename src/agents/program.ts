/** Turns the program name that a user gives into a command and an adapter, and plans the program's launch. */
import path from 'node:path';
import which from 'which';
import type { Env, Place } from '../base/env.ts';
import { ignoring, MusterError } from '../base/error.ts';
import { readFirstBytes } from '../base/files.ts';
import { fitsArgument } from '../base/limits.ts';
import { BUILTIN_WORD } from '../base/self.ts';
import { listed, nearest } from '../base/text/words.ts';
import type { ProgramSettings } from '../config/schema.ts';
import type { StoredProgram } from '../state/record.ts';
import type { Launch, LaunchPlan } from './adapter.ts';
import { BUILTIN } from './programs/builtin.ts';
import { ADAPTERS, findAdapter } from './programs/index.ts';

export type Program = { name: string; stored: StoredProgram; env: Env };

const PLACEHOLDER = /\{(prompt|promptFile|model)\}/g;

const takes = (words: readonly string[], value: 'prompt' | 'model') =>
  words.some((word) => (value === 'model' ? /\{model\}/ : /\{prompt(File)?\}/).test(word));

/**
 * Returns an executable's absolute path, if it exists. A name with a slash is relative to `cwd`; others are on PATH.
 */
export function findExecutable({ cwd, env }: Place, name: string): string | undefined {
  const found = which.sync(name.includes('/') ? path.resolve(cwd, name) : name, {
    nothrow: true,
    path: env.PATH || '/',
  });
  return found ? path.resolve(cwd, found) : undefined;
}

/**
 * Returns the interpreter in a script's `#!` line if it is missing. Such a script would fail in the pane with "not
 * found".
 */
function missingInterpreter(place: Place, file: string): string | undefined {
  const head = ignoring(['EACCES'], () => readFirstBytes(file, 256).toString()) ?? '';
  const [, first, second] = /^#! *(\/[^ \t\n\0]+)(?: +([^- \t\n\0][^ \t\n\0]*))?/.exec(head) ?? [];
  const interpreter = first === '/usr/bin/env' ? second : first;
  return interpreter && !findExecutable(place, interpreter) ? interpreter : undefined;
}

type Lookup = Place & {
  configured: Record<string, ProgramSettings>;
  checkout: string;
  /** The command that runs muster itself. */
  self: readonly [string, ...string[]];
  model?: string | undefined;
};

function locate(place: Place, name: string, file: string, others: string[]): string {
  const executable = findExecutable(place, file);
  if (!executable) {
    const match = nearest(
      name,
      others.filter((other) => other !== name),
    );
    throw new MusterError(
      'usage',
      `Can't find the program ${file}: it is not an executable file, or not on PATH.`,
      {
        hint: match ? `did you mean ${match}?` : 'install it, or choose another with --agents PROGRAM',
      },
    );
  }
  const interpreter = missingInterpreter(place, executable);
  if (interpreter) {
    throw new MusterError(
      'usage',
      `Can't run ${executable}: its first line names ${JSON.stringify(interpreter)}, which is missing.`,
      {
        hint: interpreter.endsWith('\r')
          ? 'save the script with LF line ends'
          : 'install that, or correct the line',
      },
    );
  }
  return executable;
}

/** Finds what `name` stands for: a program named in config, an executable, or an executable with arguments. */
export function resolveProgram(name: string, lookup: Lookup): Program {
  const settings = Object.hasOwn(lookup.configured, name) ? lookup.configured[name] : undefined;
  const known = ADAPTERS.map((adapter) => adapter.name);
  if (settings?.use && !known.includes(settings.use)) {
    const match = nearest(settings.use, known);
    throw new MusterError(
      'usage',
      `agents.${name}.use names ${settings.use}, which muster has no adapter for.`,
      {
        hint: match ? `did you mean ${match}?` : `use one of ${listed(known)}, or give a command`,
      },
    );
  }
  const env = settings?.env ?? {};
  const place = { cwd: settings ? lookup.checkout : lookup.cwd, env: { ...lookup.env, ...env } };
  const words = settings?.command ?? [settings?.use ?? name];
  const [first = ''] = words;
  // Uzi passes the name to a shell, so its users write "aider --yes". Here that is split into words, with no shell.
  const [file = '', ...own] =
    words.length === 1 && !findExecutable(place, first) ? first.split(/\s+/) : words;
  const args = [...own, ...(settings?.args ?? [])];
  const start: readonly [string, ...string[]] =
    file === BUILTIN
      ? [...lookup.self, BUILTIN_WORD]
      : [locate(place, name, file, [...Object.keys(lookup.configured), ...known])];

  // A command with a placeholder for the prompt is run just as it is written, with no adapter.
  const adapter =
    settings?.use ??
    (takes(args, 'prompt')
      ? undefined
      : findAdapter(file.endsWith(`/${BUILTIN}`) ? undefined : path.basename(file))?.name);
  const model = lookup.model ?? settings?.model;
  if (!adapter && (model !== undefined) !== takes(args, 'model')) {
    const fault =
      model === undefined
        ? `${name}'s command has {model}, and no model is chosen`
        : `muster doesn't know how to tell ${name} its model`;
    throw new MusterError('usage', `${fault}.`, {
      hint:
        model === undefined
          ? 'choose one with --model'
          : 'name it under "agents:" in muster.yaml, with "{model}" in its command',
    });
  }
  return {
    name,
    env,
    stored: { command: [...start, ...args], adapter, model, patterns: settings?.status },
  };
}

/** Plans how to start a program. A program with no adapter and no placeholder gets the prompt as its last argument. */
export function planLaunch(
  program: StoredProgram,
  launch: Omit<Launch, 'model'>,
): LaunchPlan & { argv: string[] } {
  const { prompt, promptFile } = launch;
  const values: Record<string, string | undefined> = { prompt, promptFile, model: program.model };
  const [executable, ...written] = program.command;
  const own = written.map((word) => word.replace(PLACEHOLDER, (_, name: string) => values[name] ?? ''));
  const plan = findAdapter(program.adapter)?.launch({ ...launch, model: program.model, own }) ?? {
    args: prompt === '' || takes(written, 'prompt') ? [] : [prompt],
  };
  return { ...plan, argv: [executable, ...(plan.leading ?? []), ...(plan.own ?? own), ...plan.args] };
}

export function checkPromptFits({ name, stored, env }: Program, prompt: string): void {
  const sample = { prompt, promptFile: '/prompt', conversation: undefined, dir: '/', worktree: '/', env };
  if (planLaunch(stored, sample).argv.every(fitsArgument)) return;
  throw new MusterError(
    'usage',
    `${name} gets the prompt as an argument, and an argument's limit is 128 KiB.`,
    {
      hint: stored.adapter
        ? 'start it with a shorter prompt, and give it the rest with: muster send NAME --file PATH'
        : 'name the program under "agents:" in muster.yaml, with "{promptFile}" in its command',
    },
  );
}
