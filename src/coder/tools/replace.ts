/** The text replacement behind `edit_file`. It keeps the file's line ends and indentation. */
import { diffArrays } from 'diff';
import { MusterError } from '../../base/error.ts';

const LINE_END = /\r\n?|\n/g;
/** If more lines than this differ, the search for unchanged lines is given up and every line counts as new. */
const MAX_DIFF_LINES = 1000;

type Line = { text: string; end: string };
type Span = { start: number; end: number };

/** Splits text into lines with their line ends. The last line has no line end, and may be empty. */
function linesOf(text: string): Line[] {
  const ends = text.match(LINE_END) ?? [];
  return text.split(LINE_END).map((line, index) => ({ text: line, end: ends[index] ?? '' }));
}

/**
 * Returns a function that turns an offset in `text` with LF line ends into the offset in `text` itself. The function
 * continues from its last answer, so it must be given offsets in rising order.
 */
function offsetMapper(text: string): (offset: number) => number {
  let plain = 0;
  let real = 0;
  return (offset) => {
    for (; plain < offset; plain++) real += text.startsWith('\r\n', real) ? 2 : 1;
    return real;
  };
}

/** Finds every occurrence of `wanted`, whatever line ends the text has. Occurrences may overlap. */
function exactSpans(text: string, wanted: string[]): Span[] {
  const haystack = text.replace(LINE_END, '\n');
  const needle = wanted.join('\n');
  const start = offsetMapper(text);
  const end = offsetMapper(text);
  const spans: Span[] = [];
  for (let at = haystack.indexOf(needle); at >= 0; at = haystack.indexOf(needle, at + 1))
    spans.push({ start: start(at), end: end(at + needle.length) });
  return spans;
}

const loosened = (line: string) =>
  line.trim().replace(/\s+/g, ' ').replace(/[‘’]/g, "'").replace(/[“”]/g, '"');

/** Finds runs of whole lines that differ from `wanted` only in white space and in curly or straight quotes. */
function looseSpans(text: string, wanted: string[]): Span[] {
  const takesEnd = wanted.at(-1) === '';
  const keys = (takesEnd ? wanted.slice(0, -1) : wanted).map(loosened);
  if (!keys.some(Boolean)) return [];
  let offset = 0;
  const lines = linesOf(text).map((line) => {
    const start = offset;
    offset += line.text.length + line.end.length;
    return { key: loosened(line.text), start, end: takesEnd ? offset : start + line.text.length };
  });
  return lines.flatMap(({ start }, first) => {
    const last = lines[first + keys.length - 1];
    const isMatch = last && keys.every((key, index) => lines[first + index]?.key === key);
    return isMatch ? [{ start, end: last.end }] : [];
  });
}

const indentOf = (line: string) => /^[ \t]*/.exec(line)?.[0] ?? '';

/**
 * Returns a function that turns the model's indentation into the file's. Indentation can carry meaning, so it throws if
 * the mapping is ambiguous.
 */
function reindenter(found: Line[], wanted: string[]): (line: string) => string {
  const pairs = wanted.flatMap((line, index) =>
    line.trim() ? [[indentOf(line), indentOf(found[index]?.text ?? '')] as const] : [],
  );
  if (pairs.every(([given, real]) => given === real)) return (line) => line;
  return (line) => {
    if (!line.trim()) return line;
    const indent = indentOf(line);
    const [real, other] = new Set(pairs.filter(([given]) => given === indent).map((pair) => pair[1]));
    if (real !== undefined && other === undefined) return real + line.slice(indent.length);
    throw new MusterError('usage', 'old_text is indented differently from the file. Nothing was changed.', {
      hint: 'read the file again, and copy its indentation exactly',
    });
  };
}

/**
 * Builds the replacement for one span. A line that is in both the old and the new text keeps the file's own characters,
 * and a new line gets the line end of the line that it replaces.
 */
function rewrite(text: string, span: Span, wanted: string[], fresh: string[]): string {
  const found = linesOf(text.slice(span.start, span.end));
  const reindent = reindenter(found, wanted);
  const parts = diffArrays(wanted, fresh, { maxEditLength: MAX_DIFF_LINES }) ?? [
    { value: fresh, added: true, removed: false },
  ];
  const lines: Line[] = [];
  let next = 0;
  let replaced = 0;
  for (const { value, added, removed } of parts) {
    for (const line of value) {
      if (added) lines.push({ text: reindent(line), end: found[replaced++]?.end ?? '' });
      else if (removed) next++;
      else {
        lines.push(found[next++] ?? { text: '', end: '' });
        replaced = next;
      }
    }
  }
  const usualEnd = () =>
    found.at(-2)?.end ?? (/\r\n?|\n/.exec(text.slice(span.end)) ?? /\r\n?|\n/.exec(text))?.[0] ?? '\n';
  return lines
    .map((line, index) => line.text + (index < lines.length - 1 ? line.end || usualEnd() : ''))
    .join('');
}

/**
 * Gives the new content of a file the line ends of the old. Content that has a CRLF is left as it is, because a model
 * sends one only on purpose.
 */
export function withLineEndsOf(text: string, content: string): string {
  const hasOtherEnds = text.includes('\n') ? text.includes('\r\n') : text.includes('\r');
  if (!hasOtherEnds || content.includes('\r\n')) return content;
  return rewrite(text, { start: 0, end: text.length }, text.split(LINE_END), content.split(LINE_END));
}

export type Replaced = { text: string; count: number; isLoose: boolean; firstLine: number };

/** Replaces one match, or every match if `all` is set. Nothing outside the matched spans changes. */
export function replaceText(text: string, oldText: string, newText: string, all = false): Replaced {
  const wanted = oldText.split(LINE_END);
  const fresh = newText.split(LINE_END);
  const exact = exactSpans(text, wanted);
  const spans = exact.length > 0 ? exact : looseSpans(text, wanted);
  const lineAt = (span?: Span) => text.slice(0, span?.start).split('\n').length;
  if (spans.length === 0) {
    throw new MusterError('usage', 'old_text is not in the file. Nothing was changed.', {
      hint: 'read the file again, and copy the text exactly, without line numbers',
    });
  }
  if (spans.length > 1 && !all) {
    const where = `first on lines ${lineAt(spans[0])} and ${lineAt(spans[1])}`;
    throw new MusterError('usage', `old_text is in ${spans.length} places, ${where}. Nothing was changed.`, {
      hint: 'include more of the lines around it, or set replace_all',
    });
  }
  let result = '';
  let done = 0;
  let count = 0;
  for (const span of spans) {
    if (span.start < done) continue;
    result += text.slice(done, span.start) + rewrite(text, span, wanted, fresh);
    done = span.end;
    count++;
  }
  return { text: result + text.slice(done), count, isLoose: exact.length === 0, firstLine: lineAt(spans[0]) };
}
