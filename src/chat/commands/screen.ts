/** What slash commands can do with the screen. They know nothing of how it is drawn. */
import type { OpenRequest } from '../../socket/view.ts';

export type Choice<T> = { label: string; detail?: string | undefined; value: T };

export type Screen = {
  /** Shows a list with a fuzzy filter. Resolves to undefined if the user leaves it. */
  pick<T>(title: string, choices: readonly Choice<T>[], current?: T): Promise<T | undefined>;
  /**
   * Asks for a line, which with `isSecret` is never drawn or kept. Resolves to undefined if the user leaves
   * the question.
   */
  ask(title: string, options?: { isSecret?: boolean }): Promise<string | undefined>;
  /** Adds a card of plain text to the end of this screen. It is not part of the conversation. */
  say(text: string, options?: { title?: string; isError?: boolean }): void;
  /** Hides the cards so far. The conversation keeps them. */
  clear(): void;
  /** Puts text in the composer. If a draft is there, it stays, and the text goes on a card and in the history. */
  giveBack(text: string): void;
  /** Brings an open request to the front, for an answer. */
  showRequest(request: OpenRequest): void;
  /** Shows a worker's or child's whole activity, until the user goes back. */
  openMember(id: string): void;
  exit(): void;
};
