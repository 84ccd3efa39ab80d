/** Prints a conversation as a plain stream of text, for `muster ask` and for a built-in agent's log. */
import { type CallView, type CoderEvent, describeRequest, type PermissionRequest } from '../coder/events.ts';
import { oneLine, visible } from './escape.ts';
import { type PaintedLine, paintedLines } from './patch.ts';
import type { Colours } from './terminal.ts';

const MOST_DIFF_LINES = 40;
const MOST_RESULT_LINES = 4;
const MOST_LINE_CHARS = 300;

const plain = (line: string): PaintedLine => ({ line, paint: String });

function cut(lines: PaintedLine[], most: number): PaintedLine[] {
  const shown = lines.slice(0, most).map(({ line, paint }) => ({
    line: line.length > MOST_LINE_CHARS ? `${line.slice(0, MOST_LINE_CHARS)}…` : line,
    paint,
  }));
  return lines.length > most ? [...shown, plain(`(${lines.length - most} more lines)`)] : shown;
}

const indented = ({ line, paint }: PaintedLine) => paint(`    ${visible(line.trimEnd())}`);

const diffLines = ({ patch = '' }: CallView, colours: Colours) =>
  paintedLines(patch, colours).filter(({ line }) => line !== '' && !line.startsWith('@@'));

/** The question starts with the whole diff if the transcript above it showed only a part. */
export function renderQuestion(request: PermissionRequest, colours: Colours): string {
  const { call, categories, reason } = request;
  const diff = diffLines(call, colours);
  const wasCut = diff.length > MOST_DIFF_LINES || diff.some(({ line }) => line.length > MOST_LINE_CHARS);
  const lasting = categories.length > 0 ? `, a = allow ${categories.join(' and ')} in this conversation` : '';
  return [
    ...(wasCut ? ['The diff, in full:', ...diff.map(indented)] : []),
    colours.yellow(visible(`Allow? ${describeRequest(request)}`)),
    `${oneLine(`(${reason}) y = once${lasting}, n = no:`)} `,
  ].join('\n');
}

type Outputs = {
  /** Takes what the model says. */
  words(text: string): void;
  /** Takes everything else: calls, their results, and notices. */
  activity(text: string): void;
};

export function createTranscript(
  { words, activity }: Outputs,
  colours: Colours,
): (event: CoderEvent) => void {
  let isMidLine = false;
  function lines(texts: string[]): void {
    if (isMidLine) words('\n');
    isMidLine = false;
    if (texts.length > 0) activity(`${texts.join('\n')}\n`);
  }
  return (event) => {
    if (event.type === 'text' && event.delta !== '') {
      words(visible(event.delta));
      isMidLine = !event.delta.endsWith('\n');
    } else if (event.type === 'call-start') {
      const diff = cut(diffLines(event.call, colours), MOST_DIFF_LINES);
      lines([colours.cyan(`• ${oneLine(event.call.title)}`), ...diff.map(indented)]);
    } else if (event.type === 'call-end' && (event.isError || event.call.kind === 'execute')) {
      const paint = event.isError ? colours.red : colours.dim;
      const output = cut(event.text.trimEnd().split('\n').map(plain), MOST_RESULT_LINES);
      lines(output.map(({ line }) => indented({ line, paint })));
    } else if (event.type === 'notice') lines([colours.yellow(oneLine(event.text))]);
    else if (event.type === 'turn-end' || event.type === 'message') lines([]);
  };
}
