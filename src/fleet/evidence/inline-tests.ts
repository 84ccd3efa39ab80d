/** Rust keeps unit tests in the file that they test, so such a file has a part that is code and a part that is tests. */

/** rustfmt closes a top-level module with a brace in the first column. */
const TEST_MODULE = /^#\[cfg\(test\)\]\s*(?:pub )?mod \w+ \{\r?\n[\s\S]*?^\}\r?\n?/m;

export const mayHaveInlineTests = (file: string) => file.endsWith('.rs');

/** The text of a file's test module, which is empty if there is none, and a test for whether a line lies in it. */
export function findInlineTests(source: string): { text: string; hasLine(number: number): boolean } {
  const found = TEST_MODULE.exec(source);
  if (!found) return { text: '', hasLine: () => false };
  const first = source.slice(0, found.index).split('\n').length;
  const last = first + found[0].trimEnd().split('\n').length - 1;
  return { text: found[0], hasLine: (number) => number >= first && number <= last };
}

/** Gives `source` with `tests` in place of its own test module. */
export function withInlineTests(source: string, tests: string): string {
  if (TEST_MODULE.test(source)) return source.replace(TEST_MODULE, () => tests);
  return tests === '' ? source : `${source}\n${tests}`;
}
