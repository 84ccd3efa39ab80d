/** This folder has the chat's slash commands. This file lists them, recognises a line as one, and runs it. */
import fs from 'node:fs';
import { MusterError, problemText, toProblem } from '../../base/error.ts';
import { nearest } from '../../base/words.ts';
import { KEY_NAMES } from '../../coder/base/keys.ts';
import { aligned, type Chat, type Invocation, QUOTED_CHARS, type SlashCommand } from './command.ts';
import { EXPORT_COMMAND } from './export.ts';
import { asKeyName, KEY_COMMAND } from './key.ts';
import { KEYS } from './key-help.ts';
import { MESSAGE_COMMANDS } from './messages.ts';
import { SESSION_COMMANDS } from './sessions.ts';
import { SETTING_COMMANDS } from './settings.ts';
import { TEAM_COMMANDS } from './team.ts';

const HEAD = /^\s*\/(\s*key|[a-z][\w-]*|(?=\s*$))(?:\s+|$)/i;
const MASK = '•';

/** The commands, in the order in which /help lists them. Their names have no slash. */
export const COMMANDS: readonly SlashCommand[] = [
  { name: 'help', summary: 'List the commands and keys', run: help },
  { name: 'clear', summary: 'Clear the screen, and keep the context', run: ({ screen }) => screen.clear() },
  ...SESSION_COMMANDS,
  ...MESSAGE_COMMANDS,
  EXPORT_COMMAND,
  ...SETTING_COMMANDS,
  KEY_COMMAND,
  ...TEAM_COMMANDS,
  { name: 'exit', summary: 'Leave the chat', run: ({ screen }) => screen.exit() },
];

const NAMES = COMMANDS.map(({ name }) => name);

/** Other programs' names for these commands. Typing one brings a suggestion, and does not run the command. */
const SYNONYMS = new Map(
  Object.entries({ quit: 'exit', q: 'exit', login: 'key', apikey: 'key', plan: 'mode' }),
);

const usageOf = ({ name, args }: SlashCommand) => (args ? `/${name} ${args}` : `/${name}`);

function help({ screen }: Invocation): void {
  const commands = aligned(COMMANDS.map((command) => [usageOf(command), command.summary]));
  screen.say(`${commands}\n\n${aligned(KEYS.map(({ keys, does }) => [keys, does]))}`, {
    title: 'Commands and keys',
  });
}

function parse(text: string) {
  const [head, word] = HEAD.exec(text) ?? [];
  if (head === undefined || word === undefined) return undefined;
  const name = word.trim().toLowerCase() || 'help';
  const command = COMMANDS.find((each) => each.name === name);
  if (!command && fs.existsSync(`/${word}`)) return undefined;
  const meant = command?.name ?? SYNONYMS.get(name) ?? nearest(name, NAMES);
  const argument = text.slice(head.length);
  const words = argument.trim().split(/\s+/, 3);
  // A key after a mistyped command such as /kye is just as secret, so the line is masked unless it reads as
  // prose.
  const mayHoldKey = name === meant || words.length < 3 || KEY_NAMES.some((each) => each === words[0]);
  const isSecret = meant === KEY_COMMAND.name && mayHoldKey;
  return { head, name, command, meant, argument, isSecret };
}

/** A message that starts with a path, such as /etc/hosts or /tmp, is not a command. */
export const isCommand = (text: string) => parse(text) !== undefined;

export const isSecretLine = (text: string) => parse(text)?.isSecret === true;

/**
 * Masks a key, leaving only the command and the provider readable. The length stays the same, so a cursor
 * doesn't move.
 */
export function maskSecret(text: string): string {
  const line = parse(text);
  if (!line?.isSecret) return text;
  const [first = ''] = line.argument.split(/\s/, 1);
  const isProvider = KEY_NAMES.some((name) => name.startsWith(asKeyName(first)));
  const shown = line.head.length + (isProvider ? first.length : 0);
  return text.slice(0, shown) + text.slice(shown).replace(/\S/g, MASK);
}

async function dispatch(invocation: Invocation, text: string): Promise<void> {
  const { name = '', command, meant, argument = '' } = parse(text) ?? {};
  if (command && (command.args || argument === '')) return command.run(invocation, argument.trim());
  if (!isSecretLine(text)) invocation.screen.giveBack(text);
  if (command) throw new MusterError('usage', `/${name} takes nothing after it.`);
  throw new MusterError('usage', `There is no command /${name.slice(0, QUOTED_CHARS)}.`, {
    hint: meant ? `did you mean /${meant}?` : 'see /help; to send it as a message, put a word before it',
  });
}

/** Runs a command. It never rejects, because an error is shown on the screen. */
export async function runCommand(chat: Chat, text: string): Promise<void> {
  const conversation = chat.conversations.current;
  try {
    await dispatch({ ...chat, conversation }, text);
  } catch (error) {
    chat.screen.say(conversation.runtime.redact(problemText(toProblem(error))), { isError: true });
  }
}
