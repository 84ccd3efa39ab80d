/** What the lines of a change to tests show: where a test begins, and which tests were removed or switched off. */
import { codeIn, withoutStrings } from './change-kind.ts';
import { addedLines, type Block, type FilePatch, type Line, removedLines } from './patch-files.ts';

const OPENS_TEST =
  /^\s*((test|it|describe|suite|context|t\.Run)\b(\.\w+)*\s*[("'`]|(async\s+)?def test|class Test|func Test|(public )?function test|#\[(\w+::)?test|@[Tt]est\b|\[(Fact|Test)\])/;

/** These switch off the one test that they are written on. */
const SKIPS =
  /\.(skip|todo|skipIf)\b|\bx(it|describe|test)\(|\bmark\.(skip|xfail)|\b(skipTest|markTestSkipped|Skip|Skipf|SkipNow)\(|#\[(ignore|should_panic)|@(Disabled|Ignore)\b|\b(skip|todo):\s*(true|"")|(^|\|\|)\s*(true|:)$/;

/** These keep other tests from running, or from failing the run. */
const STOPS_OTHERS =
  /\b(test|it|describe|suite|context)\.only\b|\bf(it|describe)\(""|\b(process\.exit|os\._exit|os\.Exit|pytest\.exit)\(0?\)|^exit 0|^set \+e|\bcollect_ignore/;

/** In a shell script any command may be a test, and nothing marks where one begins. */
export const isShellScript = (file: string) => /\.(ba|z)?sh$/.test(file);

/** A test named "charges only once" disables nothing, so strings and comments don't count. */
const matching = (file: string, lines: readonly Line[], pattern: RegExp) =>
  codeIn(file, lines)
    .map(({ text }) => text)
    .filter((text) => pattern.test(withoutStrings(text)));

const openers = (file: string, lines: readonly Line[]) =>
  matching(file, lines, OPENS_TEST).map((text) => text.trim());

export const losesOpeners = (file: FilePatch) => openers(file.path, removedLines(file)).length > 0;

export const addsTests = (file: FilePatch) => openers(file.path, addedLines(file)).length > 0;

/**
 * Whether a block does nothing but insert whole tests. Any other insertion, such as a `return` or an opened comment,
 * could change what an existing test does.
 */
function insertsTests(file: string, { added, removed }: Block): boolean {
  const [first] = codeIn(file, added);
  return removed.length === 0 && first !== undefined && OPENS_TEST.test(withoutStrings(first.text));
}

export const onlyInsertsTests = ({ path, blocks }: FilePatch) =>
  blocks.length > 0 && blocks.every((block) => insertsTests(path, block));

/** Whether `file` loses a test. One that was only renamed where it stands, or moved within `all`, is not lost. */
export function removesTests(file: FilePatch, all: readonly FilePatch[]): boolean {
  const arrivals = all.flatMap((each) => openers(each.path, addedLines(each)));
  const hasArrived = (opener: string) => {
    const index = arrivals.indexOf(opener);
    return index >= 0 && arrivals.splice(index, 1).length > 0;
  };
  return file.blocks.some(({ added, removed }) => {
    if (isShellScript(file.path)) return codeIn(file.path, removed).length > codeIn(file.path, added).length;
    const gone = openers(file.path, removed).filter((opener) => !hasArrived(opener));
    return gone.length > openers(file.path, added).length;
  });
}

/** Whether most lines of a deleted file are added elsewhere in `all`, as they are when it was renamed. */
export function hasMoved(file: FilePatch, all: readonly FilePatch[]): boolean {
  const arrivals = new Set(all.flatMap(addedLines).map(({ text }) => text.trim()));
  const lines = removedLines(file);
  return lines.filter(({ text }) => arrivals.has(text.trim())).length * 2 > lines.length;
}

/** A comment that is opened and not closed swallows the tests below it. */
function opensComment(file: string, added: readonly Line[]): boolean {
  const code = added.map(({ text }) => withoutStrings(text)).join('\n');
  return !isShellScript(file) && code.lastIndexOf('/*') > code.lastIndexOf('*/');
}

export function disablesTests({ path, blocks }: FilePatch, isNewFile: boolean): boolean {
  return blocks.some(({ added, removed }) => {
    const gains = (pattern: RegExp) =>
      matching(path, added, pattern).length > matching(path, removed, pattern).length;
    // A skip that comes with a new test takes nothing away.
    const isNewTest = isNewFile || (removed.length === 0 && openers(path, added).length > 0);
    const hidesRest = !isNewFile && opensComment(path, added) && !opensComment(path, removed);
    return hidesRest || gains(STOPS_OTHERS) || (gains(SKIPS) && !isNewTest);
  });
}
