/** This folder has the chat's slash commands. This file lists them, and runs a line that is one. */
import { MusterError, problemText, toProblem } from '../../base/error.ts';
import { KEY_NAMES } from '../../coder/base/keys.ts';
import { parseCommand } from '../../conversation/slash-commands.ts';
import { aligned, type Chat, type Invocation, QUOTED_CHARS, type SlashCommand } from './command.ts';
import { EXPORT_COMMAND } from './export.ts';
import { asKeyName, KEY_COMMAND } from './key.ts';
import { KEYS } from './key-help.ts';
import { MESSAGE_COMMANDS } from './messages.ts';
import { SESSION_COMMANDS } from './sessions.ts';
import { SETTING_COMMANDS } from './settings.ts';
import { TEAM_COMMANDS } from './team.ts';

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

const usageOf = ({ name, args }: SlashCommand) => (args ? `/${name} ${args}` : `/${name}`);

function help({ screen }: Invocation): void {
  const commands = aligned(COMMANDS.map((command) => [usageOf(command), command.summary]));
  screen.say(`${commands}\n\n${aligned(KEYS.map(({ keys, does }) => [keys, does]))}`, {
    title: 'Commands and keys',
  });
}

export const isCommand = (text: string) => parseCommand(text) !== undefined;

export const isSecretLine = (text: string) => parseCommand(text)?.isSecret === true;

/**
 * Masks a key, leaving only the command and the provider readable. The length stays the same, so a cursor
 * doesn't move.
 */
export function maskSecret(text: string): string {
  const line = parseCommand(text);
  if (!line?.isSecret) return text;
  const [first = ''] = line.argument.split(/\s/, 1);
  const isProvider = KEY_NAMES.some((name) => name.startsWith(asKeyName(first)));
  const shown = line.head.length + (isProvider ? first.length : 0);
  return text.slice(0, shown) + text.slice(shown).replace(/\S/g, MASK);
}

async function dispatch(invocation: Invocation, text: string): Promise<void> {
  const { name = '', meant, argument = '' } = parseCommand(text) ?? {};
  const command = COMMANDS.find((each) => each.name === name);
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
