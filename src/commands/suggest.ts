/** Works out, for Tab completion, what may come next on a command line, from commander's definitions. */
import type { Command, Option } from 'commander';

export type Suggestion = { word: string; about: string };

/**
 * With `agents` or `files`, agents' names or paths fit too, and the caller looks them up. `prefix` goes in front of
 * each suggestion, as `--agent=` does.
 */
export type Expected = { words: Suggestion[]; agents?: boolean; files?: boolean; prefix?: string };

const PATH = /^(path|file|dir)s?$/;

const plain = (words: readonly string[] = []) => words.map((word) => ({ word, about: '' }));

export function commandsOf(command: Command): Suggestion[] {
  const visible = command.createHelp().visibleCommands(command);
  return visible.map((each) => ({ word: each.name(), about: each.summary() || each.description() }));
}

export function flagsOf(command: Command): Suggestion[] {
  const visible = command.createHelp().visibleOptions(command);
  return visible.map(({ long, flags, description }) => ({ word: long ?? flags, about: description }));
}

function valuesOf(option: Option): Expected {
  const placeholder = /[<[](\w+)/.exec(option.flags)?.[1] ?? '';
  return {
    words: plain(option.argChoices),
    agents: option.long === '--agent',
    files: PATH.test(placeholder),
  };
}

function operandsOf(command: Command, position: number): Expected {
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[position] ?? (last?.variadic ? last : undefined);
  if (!argument) return { words: [] };
  const agents = /^names?$/.test(argument.name());
  const takesAll = agents && position === 0 && argument.description.includes('"all"');
  return {
    words: plain(takesAll ? ['all'] : argument.argChoices),
    agents,
    files: PATH.test(argument.name()),
  };
}

/** `before` is the words between the command's name and `current`, the word at the cursor. */
export function expectedAt(command: Command, before: readonly string[], current: string): Expected {
  const takingValue = (flag: string | undefined) =>
    command.options.find(({ long, short, required }) => required && flag && [long, short].includes(flag));
  let pending: Option | undefined;
  let isLiteral = false;
  let position = 0;
  for (const [n, word] of before.entries()) {
    if (pending) pending = undefined;
    else if (!isLiteral && word === '--') isLiteral = true;
    else if (!isLiteral && word.startsWith('-')) pending = takingValue(word);
    else {
      const inner = position === 0 && command.commands.find((each) => each.name() === word);
      if (inner) return expectedAt(inner, before.slice(n + 1), current);
      position++;
    }
  }
  if (pending) return valuesOf(pending);
  if (isLiteral || !current.startsWith('-')) {
    return command.commands.length > 0 ? { words: commandsOf(command) } : operandsOf(command, position);
  }
  const joined = takingValue(/^(--[^=]+)=/.exec(current)?.[1]);
  return joined ? { ...valuesOf(joined), prefix: `${joined.long}=` } : { words: flagsOf(command) };
}
