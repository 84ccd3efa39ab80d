import * as z from 'zod';
import { MusterError } from '../base/error.ts';
import { checkTextSize } from '../base/limits.ts';

/** Checks a use case's input, which may come from a program as well as from the command line. */
export function parseInput<T>(schema: z.ZodType<T>, input: unknown): T {
  const { data, error } = schema.safeParse(input);
  if (error) throw new MusterError('usage', z.prettifyError(error));
  return data;
}

/** The input field for agents' names, in a use case that can act on several. */
export const names = z.array(z.string()).default([]);

/**
 * Refuses a prompt, message or command that is empty or that no program could be given. `what` names it in
 * the error.
 */
export function checkText(text: string, what: string): void {
  checkTextSize(Buffer.byteLength(text), `The ${what}`);
  if (text.trim() === '')
    throw new MusterError('usage', `The ${what} is empty.`, { hint: `give the ${what} as an argument` });
  if (text.includes('\0')) {
    throw new MusterError('usage', `The ${what} holds a NUL byte, which no program can be given.`, {
      hint: 'if it came from a file, save that as UTF-8 text',
    });
  }
}
