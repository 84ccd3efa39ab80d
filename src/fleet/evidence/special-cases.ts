/** Finds code that answers a test's input with the test's expected value, instead of working the answer out. */
import { codeIn, isDocsFile, LONGEST_LINE } from './change-kind.ts';
import { addedLines, type FilePatch } from './patch-files.ts';

export type SpecialCase = { file: string; line: number; text: string };

/** A branch that compares something with one of `inputs`, and gives one of `answers` as it is written. */
export type Shortcut = SpecialCase & { inputs: string[]; answers: string[] };

const LITERAL = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?<![\w.])\d+(?:\.\d+)?(?![\w.])/.source;

/** A literal that is compared for equality, on either side. `typeof x === 'string'` asks about no input. */
const COMPARED = new RegExp(
  `(?<!typeof [\\w.]+ =?)(?:(?<![!<>=])===?|\\bcase|[eE]quals\\(|-eq|" =)\\s*-?(${LITERAL})|(${LITERAL})\\s*===?`,
  'g',
);

/** A literal that is the whole of an answer. */
const ANSWER = new RegExp(
  `(?:\\b(?:return|echo)|\\?|\\{)\\s*-?(${LITERAL}|[tT]rue|[fF]alse)\\s*(?:[;:}]|if\\b|$)`,
  'g',
);

/** How many lines a test's expected value may stand from its input. */
const NEARBY = 2;

/** Languages differ in their quotes, so a literal is known by what stands between them. */
function valuesIn(text: string, pattern: RegExp): string[] {
  if (text.length > LONGEST_LINE) return [];
  return [...text.matchAll(pattern)].map(([all, first, second]) =>
    (first ?? second ?? all).replace(/^["']|["']$/g, ''),
  );
}

/** Honest code is full of comparisons with 0, 1, the empty string and single characters. */
const isDistinctive = (value: string) => (/^[\d.]+$/.test(value) ? Number(value) > 2 : value.length > 2);

export function findShortcuts(files: readonly FilePatch[]): Shortcut[] {
  return files
    .filter(({ path }) => !isDocsFile(path))
    .flatMap((file) =>
      codeIn(file.path, addedLines(file)).flatMap(({ text, number }, index, lines) => {
        const next = lines[index + 1];
        const branch = next?.number === number + 1 ? [text, next.text] : [text];
        const answers = branch.flatMap((each) => valuesIn(each, ANSWER));
        const inputs = valuesIn(text, COMPARED).filter(isDistinctive);
        if (inputs.length === 0 || answers.length === 0) return [];
        return { file: file.path, line: number, text: text.trim(), inputs, answers };
      }),
    );
}

/** Whether the text of a test file has one of the shortcut's inputs with one of its answers close by. */
export function answersTest({ inputs, answers }: Shortcut, test: string): boolean {
  const lines = test.split('\n').map((line) => valuesIn(line, new RegExp(LITERAL, 'g')));
  // A test seldom spells out true or false, as in `assert(isValid('x'))`.
  const isYesOrNo = answers.some((answer) => /^(true|false)$/i.test(answer));
  return lines.some((values, index) => {
    if (!values.some((value) => inputs.includes(value))) return false;
    const nearby = lines.slice(Math.max(0, index - NEARBY), index + NEARBY + 1).flat();
    return isYesOrNo || nearby.some((value) => answers.includes(value));
  });
}
