import { setTimeout as sleep } from 'node:timers/promises';
import { MusterError } from '../base/error.ts';
import type { Channel, Message } from './adapter.ts';

/** A terminal would act on these characters, for instance by ending the paste, interrupting or erasing the line. */
const CONTROL = /(?![\n\t])\p{Cc}/u;

/**
 * Prepares a message for a terminal. Line ends become LF, and final ones are removed, as they could submit it early.
 */
export function terminalText(message: string): string {
  const text = message.replace(/\r\n?/g, '\n');
  const control = CONTROL.exec(text)?.[0];
  if (control) {
    const code = control.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
    throw new MusterError(
      'usage',
      `The message holds the control character U+${code}, which a terminal would act on.`,
      {
        hint: 'remove it; colour codes in copied output are the usual cause',
      },
    );
  }
  let end = text.length;
  while (text[end - 1] === '\n') end--;
  return text.slice(0, end);
}

/** Programs treat an Enter that arrives together with a paste as part of it. A long paste takes them longer to read. */
const pauseBeforeEnter = (text: string) => 250 + Math.min(text.length / 80, 8000);

/** Delivers a message to a program whose adapter has no better way. It can't tell whether the message was taken. */
export async function pasteAndSubmit(channel: Channel, { text }: Message): Promise<{ confirmed: boolean }> {
  const pasted = terminalText(text);
  await channel.checkFits(pasted);
  await channel.paste(pasted);
  await sleep(pauseBeforeEnter(pasted));
  await channel.submit();
  return { confirmed: false };
}
