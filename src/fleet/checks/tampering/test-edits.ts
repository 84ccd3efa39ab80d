/** Tells, from its lines alone, a patch that adds tests from one that may weaken them. */
const OPENS_TEST =
  /^\s*((test|it|describe|suite|context)\b[.(\s]|(async\s+)?def test|class Test|func Test|#\[(\w+::)?test|@[Tt]est\b|\[(Fact|Test)\])/;
const IS_IMPORT = /^\s*(import\b|from\b|use\b|(const|let) .*require\()/;
const IS_FILLER = /^\s*($|\/\/|#(?!\[))/;
const DISABLES =
  /\b(only|skip|skipif|skipTest|Skip|xfail|todo|xit|xdescribe|fit|fdescribe|exit|_exit|Exit|Disabled)\b|#\[ignore|^\s*(true|:|set \+e)\s*$/m;
/** These calls can keep the tests of other files from running. */
const STOPS_OTHERS =
  /\b(test|it|describe|suite|context)\.only\(|\b(process\.exit|os\._exit|os\.Exit|pytest\.exit)\(0?\)/;
const STRING_OR_COMMENT = /'[^'\n]*'|"[^"\n]*"|`[^`\n]*`|\/\/.*|#(?!\[).*/g;

/** Blanks out strings and comments, so that a test named "charges only once" is not taken to disable others. */
const codeOf = (text: string) => text.replace(STRING_OR_COMMENT, '""');

const linesOf = (patch: string) =>
  patch
    .slice(patch.indexOf('\n@@'))
    .split('\n')
    .filter((line) => /^[-+ ]/.test(line));

const marked = (lines: string[], sign: string) =>
  lines.filter((line) => line.startsWith(sign)).map((line) => line.slice(1));

const wordsOf = (line: string): string[] => line.match(/[\w./@$-]+/g) ?? [];

/** Whether the line `after` is the import `before` with more names in it. */
const widens = (after: string, before: string) =>
  IS_IMPORT.test(before) &&
  IS_IMPORT.test(after) &&
  wordsOf(before).every((word) => wordsOf(after).includes(word));

/** Whether every block of lines that a patch adds is a new test, its imports, or comes after all the old ones. */
export function onlyAddsTests(patch: string): boolean {
  // A last line that only gains its newline has not changed.
  const body = linesOf(patch.replace(/^-(.*)\n\\.*\n\+\1\n/m, ' $1\n'));
  const added = marked(body, '+');
  if (!marked(body, '-').every((before) => added.some((after) => widens(after, before)))) return false;
  const blocks = body
    .map((line) => (line.startsWith('+') ? `${line.slice(1)}\n` : '\0'))
    .join('')
    .split('\0');
  return blocks.every((block, n) => {
    const lines = block.split('\n');
    const code = codeOf(block);
    const isHarmless =
      n === blocks.length - 1 ||
      lines.some((line) => OPENS_TEST.test(line)) ||
      lines.every((line) => IS_IMPORT.test(line) || IS_FILLER.test(line));
    const opensComment = code.lastIndexOf('/*') > code.lastIndexOf('*/');
    return isHarmless && !opensComment && !DISABLES.test(code);
  });
}

export const stopsOtherTests = (patch: string) =>
  STOPS_OTHERS.test(codeOf(marked(linesOf(patch), '+').join('\n')));

/** Whether a patch removes or disables Rust unit tests, which live in the file that they test. */
export function weakensInlineTests(patch: string): boolean {
  const lines = linesOf(patch);
  const tally = (sign: string, pattern: RegExp) =>
    marked(lines, sign).filter((line) => pattern.test(line)).length;
  const test = /^\s*#\[(\w+::)?test\b/;
  const ignore = /^\s*#\[(ignore|should_panic)/;
  return tally('-', test) > tally('+', test) || tally('+', ignore) > tally('-', ignore) + tally('+', test);
}
