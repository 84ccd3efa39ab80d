/** What a slash command is, and the helpers that several commands share. */
import { MusterError } from '../../base/error.ts';
import { listed, nearest } from '../../base/text/words.ts';
import type { OpenConversation } from '../../conversation/open.ts';
import type { CommandName } from '../../conversation/slash-commands.ts';
import type { Context } from '../../fleet/context.ts';
import type { Conversations } from '../current-conversation.ts';
import type { Choice, Screen } from './screen.ts';

export type Chat = { ctx: Context; conversations: Conversations; screen: Screen };

/** What a command is run with. `conversation` is the conversation in which it was typed, even after a switch. */
export type Invocation = Chat & { conversation: OpenConversation };

export type SlashCommand = {
  name: CommandName;
  /** The command's arguments as /help shows them. A command without `args` takes none. */
  args?: string;
  summary: string;
  /** `argument` is the rest of the line, and empty if there is none. */
  run(invocation: Invocation, argument: string): void | Promise<void>;
};

export const QUOTED_CHARS = 80;

type Question<T> = { noun: string; title: string; choices: Choice<T>[]; current?: T };

/** Gives the choice whose label was typed. If nothing was typed, the user picks one from a list. */
export async function choose<T>(
  screen: Screen,
  typed: string,
  { noun, title, choices, current }: Question<T>,
): Promise<T | undefined> {
  if (typed === '') return screen.pick(title, choices, current);
  const named =
    choices.find(({ label }) => label === typed) ??
    choices.find(({ label }) => label.toLowerCase() === typed.toLowerCase());
  if (named) return named.value;
  const labels = choices.map(({ label }) => label);
  const meant = nearest(typed, labels);
  throw new MusterError('usage', `There is no ${noun} ${typed.slice(0, QUOTED_CHARS)}.`, {
    hint: meant ? `did you mean ${meant}?` : `there ${labels.length === 1 ? 'is' : 'are'} ${listed(labels)}`,
  });
}

/** Makes choices from a table of words and their meanings. */
export const described = <Word extends string>(meanings: Record<Word, string>): Choice<Word>[] =>
  (Object.keys(meanings) as Word[]).map((word) => ({ label: word, detail: meanings[word], value: word }));

/** Lays rows out as two aligned columns. */
export function aligned(rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `${left.padEnd(width)}  ${right}`).join('\n');
}
