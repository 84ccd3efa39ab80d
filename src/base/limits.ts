import { MusterError } from './error.ts';

/** The largest prompt, message, config file or task file that muster accepts. */
export const MAX_TEXT_BYTES = 1024 * 1024;

export const MAX_AGENTS_PER_COMMAND = 256;

export const MAX_POOL = 64;

/** The most open tasks that one plan may have. */
const MAX_TASKS = 256;

export function checkTaskCount(plan: string, open: number): void {
  if (open > MAX_TASKS)
    throw new MusterError('usage', `${plan} has ${open} tasks, over the limit of ${MAX_TASKS}.`, {
      hint: 'split it',
    });
}

export function checkTextSize(bytes: number, what: string, limit = MAX_TEXT_BYTES): void {
  if (bytes > limit) {
    throw new MusterError('usage', `${what} is larger than the limit of ${limit / 2 ** 20} MiB.`, {
      hint: 'shorten it, or keep the bulk in a file of the repository and refer to that',
    });
  }
}

/** Linux refuses an argument of 128 KiB or more. */
export const fitsArgument = (word: string) => Buffer.byteLength(word) < 128 * 1024;
