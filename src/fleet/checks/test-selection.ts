/** A check may have `{files}` in its command, so that it can run some test files alone. */
import type { Check } from '../../config/checks.ts';

/** Quotes right around it are dropped, since it stands for any number of words. `${files}` is the shell's own. */
const PLACEHOLDER = /(?<!\$)(["']?)\{files\}\1/g;

/** These characters mean nothing to a shell, within quotes or without. */
const PLAIN_PATH = /^[\p{L}\p{N}_.][\p{L}\p{N}_.@+,/-]*$/u;

export const takesFiles = ({ command }: Check) => command.search(PLACEHOLDER) >= 0;

/** Whether `files` can stand in a command. No quoting is right in every position, so other names are never put in. */
export const canSelect = (files: readonly string[]) =>
  files.length > 0 && files.every((file) => PLAIN_PATH.test(file));

/** Fills in the placeholder. With no files it becomes nothing, and the check runs all its tests. */
export function withFiles(check: Check, files: readonly string[] = []): Check {
  const words = canSelect(files) ? files.join(' ') : '';
  return { ...check, command: check.command.replace(PLACEHOLDER, () => words) };
}
