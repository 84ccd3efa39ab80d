/** Draws each thing in a conversation as a card: a message, a reply, a tool call, a note or a request. */
import { count } from '../../base/text/words.ts';
import type { Item, OpenRequest } from '../../socket/view.ts';
import { oneLine } from '../../ui/escape.ts';
import { paintedLines } from '../../ui/patch.ts';
import type { Colours } from '../../ui/terminal.ts';
import { markdownRenderer, type RenderMarkdown } from './markdown.ts';
import { BOX_MARGIN, box, breakLine, cut, exactLines, proseLines, safeText } from './text.ts';

/** A card that only this screen shows, such as a command's answer. It is not part of the conversation. */
export type Note = {
  type: 'note';
  text: string;
  title?: string | undefined;
  isError?: boolean | undefined;
  format?: 'exact' | 'patch';
};

export type Card = Item | Note | { type: 'request'; request: OpenRequest };

type Of<T extends Card['type']> = Extract<Card, { type: T }>;
type Style = { colours: Colours; width: number; isExpanded: boolean };

/** How many lines of each kind of text are shown until the user unfolds the cards with Ctrl+O. */
const FOLDED = { message: 20, patch: 24, output: 4, thinking: 3 };
/**
 * A folded message is wrapped only up to this length, since wrapping the rest just to count its lines would
 * be slow.
 */
const MAX_FOLDED_CHARS = 20_000;
/** The output of these kinds of call is meant for the model, so a folded card shows only their title. */
const QUIET_KINDS = ['read', 'search', 'fetch', 'think'];

function patchLines(patch: string, { colours, width }: Style): string[] {
  return paintedLines(safeText(patch), colours).flatMap(({ line, paint }) => {
    // The rest of a long line is marked with an arrow, so that it can't pass for another line of the diff.
    const rows = breakLine(line.slice(1), width - BOX_MARGIN - 1);
    return rows.map((row, n) => paint((n === 0 ? line.charAt(0) : '↪') + row));
  });
}

function folded(lines: string[], most: number, { colours, isExpanded }: Style, keep = 'start'): string[] {
  if (isExpanded || lines.length <= most + 1) return lines;
  const more = colours.dim(`… ${count(lines.length - most, 'more line')} (Ctrl+O)`);
  return keep === 'start' ? [...lines.slice(0, most), more] : [more, ...lines.slice(-most)];
}

function userCard({ text }: Of<'user'>, style: Style): string[] {
  const { colours, width } = style;
  const isCut = !style.isExpanded && text.length > MAX_FOLDED_CHARS;
  const all = proseLines(isCut ? text.slice(0, MAX_FOLDED_CHARS) : text, width - BOX_MARGIN);
  const lines = isCut
    ? [...all.slice(0, FOLDED.message), colours.dim(`… ${text.length} characters in all (Ctrl+O)`)]
    : folded(all, FOLDED.message, style);
  return box(lines, width, { title: colours.cyan.bold('You'), border: colours.cyan });
}

/**
 * Draws the model's reasoning. When folded, only its end is wrapped, since this runs for each piece that
 * streams in.
 */
function thoughtLines(reasoning: string, { colours, width, isExpanded }: Style): string[] {
  if (reasoning === '') return [];
  const inner = width - BOX_MARGIN - 2;
  const all = proseLines(isExpanded ? reasoning : reasoning.slice(-inner * FOLDED.thinking * 4), inner);
  const isFolded = !isExpanded && all.length > FOLDED.thinking + 1;
  const lines = isFolded ? ['… earlier thinking (Ctrl+O)', ...all.slice(-FOLDED.thinking)] : all;
  return lines.map((line) => colours.dim(`┆ ${line}`));
}

function replyCard(
  { text, reasoning, isStreaming }: Of<'assistant'>,
  style: Style,
  markdown: RenderMarkdown,
) {
  const { colours, width } = style;
  const lines = [...thoughtLines(reasoning.trim(), style), ...(text ? markdown(text, isStreaming) : [])];
  return box(lines, width, { title: colours.bold(text ? 'Agent' : 'Thinking'), border: colours.dim });
}

function callCard({ title, kind, state, output, patch }: Of<'call'>, style: Style): string[] {
  const { colours, width, isExpanded } = style;
  const mark = {
    running: colours.cyan('…'),
    done: colours.green('✓'),
    failed: colours.red('✗'),
    denied: colours.yellow('denied:'),
  }[state];
  const heading = `${mark} ${oneLine(title)}`;
  const inner = width - BOX_MARGIN;
  const isWhole = !title.includes('\n') && cut(heading, width - 6) === heading;
  const lines = isExpanded && !isWhole ? exactLines(title, inner) : [];
  // A change that is still to be made, or that failed, isn't drawn as one that was.
  if (patch && state === 'done')
    return frame(lines.concat(folded(patchLines(patch, style), FOLDED.patch, style)));
  const isQuiet = state === 'done' && QUIET_KINDS.includes(kind) && !isExpanded;
  const printed = isQuiet || output.trim() === '' ? [] : exactLines(output.trimEnd(), inner);
  return frame(lines.concat(folded(printed, FOLDED.output, style, kind === 'execute' ? 'end' : 'start')));

  function frame(body: string[]): string[] {
    if (body.length === 0) return [cut(`   ${heading}`, width)];
    return box(body, width, { title: heading, border: state === 'failed' ? colours.red : colours.dim });
  }
}

function noteCard({ text, title, isError, format }: Omit<Note, 'type'>, style: Style): string[] {
  const { colours, width } = style;
  const wrap = format === 'exact' ? exactLines : proseLines;
  const lines = format === 'patch' ? patchLines(text, style) : wrap(text.trimEnd(), width - BOX_MARGIN);
  const heading = oneLine(title ?? (isError ? 'Error' : ''));
  const border = isError ? colours.red : colours.blue;
  return box(lines, width, { title: heading && colours.bold(heading), border });
}

/** A request is never folded or cut, because it is what the user agrees to. */
function requestCard({ worker, summary, reason, patch, categories }: OpenRequest, style: Style): string[] {
  const { colours, width } = style;
  const inner = width - BOX_MARGIN;
  const scope = categories.length > 0 ? `\n"For this conversation" allows: ${categories.join(', ')}.` : '';
  const lines = [
    ...exactLines(summary, inner).map((line) => colours.bold(line)),
    ...(patch ? patchLines(patch, style) : []),
    ...(reason || scope
      ? proseLines(`${reason}${scope}`.trim(), inner).map((line) => colours.dim(line))
      : []),
  ];
  const title = colours.yellow.bold(worker ? `${oneLine(worker)} asks` : 'Allow this?');
  return box(lines, width, { title, border: colours.yellow });
}

/**
 * Makes a function that draws each card once and remembers its lines. A card that changes must be a new
 * object.
 */
export function cardRenderer(style: Style): (card: Card) => string[] {
  const drawn = new WeakMap<Card, string[]>();
  const markdown = markdownRenderer(style.colours, style.width - BOX_MARGIN);

  function draw(card: Card): string[] {
    switch (card.type) {
      case 'user':
        return userCard(card, style);
      case 'assistant':
        return replyCard(card, style, markdown);
      case 'call':
        return callCard(card, style);
      case 'request':
        return requestCard(card.request, style);
      default:
        return noteCard(card, style);
    }
  }

  return (card) => {
    const lines = drawn.get(card) ?? draw(card);
    drawn.set(card, lines);
    return lines;
  };
}
