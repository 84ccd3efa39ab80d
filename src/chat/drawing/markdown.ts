/** Draws a reply's Markdown, fast enough to do so again for each piece that streams in. */
import { type MarkdownTheme, setCapabilities } from '@earendil-works/pi-tui';
import type { Colours } from '../../ui/terminal.ts';
import { highlight } from './highlight.ts';
import { DecodingMarkdown } from './markdown-entities.ts';
import { proseLines, safeLines } from './text.ts';

/** A long reply is drawn in parts of about this size, so that streaming draws only the last one again. */
const PART_CHARS = 1500;
/**
 * A part longer than this is shown as it is written, because the parser takes quadratic time on some text.
 */
const MAX_PARSED_CHARS = 8000;
/**
 * A part with more unclosed links than this is shown as it is written, because the parser takes cubic time on
 * them.
 */
const MAX_OPEN_LINKS = 20;
const OPEN_LINK = /\]\((?![^()\s]*\))/g;
const MAX_REMEMBERED_PARTS = 500;
const FENCE = /^\s*(`{3,}|~{3,})(.*)$/;

// A link shows its address, and never becomes a terminal hyperlink that could hide one.
setCapabilities({ images: null, trueColor: false, hyperlinks: false });

const themeOf = (colours: Colours): MarkdownTheme => ({
  heading: colours.cyan,
  link: colours.blue,
  linkUrl: colours.dim,
  code: colours.yellow,
  codeBlock: colours.yellow,
  codeBlockBorder: colours.dim,
  codeBlockIndent: '',
  quote: colours.dim,
  quoteBorder: colours.dim,
  hr: colours.dim,
  listBullet: colours.cyan,
  bold: colours.bold,
  italic: colours.italic,
  // Without styles, struck text would read as if it were not struck, so it keeps its marks.
  strikethrough: colours.level > 0 ? colours.strikethrough : (text) => `~~${text}~~`,
  underline: colours.underline,
});

/**
 * Splits a reply into parts. A part ends only at a blank line outside code, before a line that isn't
 * indented.
 */
function partsOf(lines: string[]): string[] {
  const parts: string[] = [];
  let part = '';
  let fence = '';
  let isAfterBlank = false;
  for (const line of lines) {
    if (!fence && isAfterBlank && part.length > PART_CHARS && /^\S/.test(line)) {
      parts.push(part.trimEnd());
      part = '';
    }
    const [, marks, rest = ''] = FENCE.exec(line) ?? [];
    if (marks && !fence && !rest.includes('`')) fence = marks;
    else if (fence && marks?.startsWith(fence) && rest.trim() === '') fence = '';
    part += `${line}\n`;
    isAfterBlank = line === '';
  }
  return [...parts, part.trimEnd()];
}

export type RenderMarkdown = (text: string, isStreaming: boolean) => string[];

export function markdownRenderer(colours: Colours, width: number): RenderMarkdown {
  // The part that is still growing is drawn at every frame, which is too often to colour its code.
  const growing = themeOf(colours);
  const finished: MarkdownTheme = {
    ...growing,
    highlightCode: (code, fence) => highlight(code, fence, colours),
  };
  const remembered = new Map<string, string[]>();

  function parse(part: string, theme = finished): string[] {
    if (part.length > MAX_PARSED_CHARS || (part.match(OPEN_LINK)?.length ?? 0) > MAX_OPEN_LINKS)
      return proseLines(part, width);
    try {
      return new DecodingMarkdown(part, 0, 0, theme).render(width);
    } catch {
      // Deep nesting overflows the parser's stack.
      return proseLines(part, width);
    }
  }
  function recall(part: string): string[] {
    if (remembered.size > MAX_REMEMBERED_PARTS) remembered.clear();
    const lines = remembered.get(part) ?? parse(part);
    remembered.set(part, lines);
    return lines;
  }

  return (text, isStreaming) => {
    const parts = partsOf(safeLines(text.replace(/^\n+/, '')));
    const last = parts.pop() ?? '';
    return [
      ...parts.flatMap((part) => [...recall(part), '']),
      ...parse(last, isStreaming ? growing : finished),
    ];
  };
}
