/** Reads and filters the user's own arguments for a program. A flag's value is the next word, or follows an `=`. */

const isValueOf = (names: readonly string[], word: string, previous = '') =>
  !word.startsWith('-') && names.includes(previous);

/** Leaves out the flags in `names` and their values. A program may refuse a flag given twice. */
export function withoutFlags(own: readonly string[], names: readonly string[]): string[] {
  return own.filter(
    (word, n) => !isValueOf(names, word, own[n - 1]) && !names.includes(word.split('=', 1)[0] ?? ''),
  );
}

/** The last value that the flag is given. */
export function flagValue(own: readonly string[], name: string): string | undefined {
  const values = own.flatMap((word, n) => {
    if (word.startsWith(`${name}=`)) return word.slice(name.length + 1);
    return isValueOf([name], word, own[n - 1]) ? word : [];
  });
  return values.at(-1);
}
