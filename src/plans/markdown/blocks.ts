/** Gathers lines into blocks, of which some are tasks. */
import type { Line } from './lines.ts';

/** What stands between one heading and the next. Its blocks share this one object. */
export type Section = { heading?: string | undefined };

/** A line at the margin, with those indented under it. */
export type Block = { head: Line; rest: Line[]; afterGap: boolean; section: Section };

/** A heading is repeated in the prompt of each task under it. */
export const HEADING_LENGTH = 200;

export function toBlocks(lines: Line[]): Block[] {
  const blocks: Block[] = [];
  let open: Block | undefined;
  let afterGap = true;
  let section: Section = {};
  for (const line of lines) {
    // An indent of one space is usually a slip, or numbers aligned on the right. It continues the block above only
    // for prose under a list item, which could be nothing else.
    const depth = line.role === 'prose' && open?.head.role === 'item' ? 1 : 2;
    if (open && (line.role === 'blank' || line.role === 'code' || line.indent >= open.head.indent + depth)) {
      open.rest.push(line);
    } else if (line.role === 'item' || line.role === 'prose') {
      open = { head: line, rest: [], afterGap, section };
      blocks.push(open);
    } else {
      const isTitle = line.role === 'underline' && open?.head.role === 'prose' && open.rest.length === 0;
      // Dashes make a title only of a line that stands alone. Under one of several plain lines, they may be a
      // divider.
      if (isTitle && open?.afterGap) section = { heading: blocks.pop()?.head.text.slice(0, HEADING_LENGTH) };
      const [marks] = /^#{1,6}(?=\s)/.exec(line.text) ?? [];
      if (marks) section = { heading: line.text.slice(marks.length).trim().slice(0, HEADING_LENGTH) };
      open = undefined;
    }
    afterGap = line.role === 'blank' || open === undefined;
  }
  return blocks;
}

/** Joins the lines under a block's head, without the indent that they share. */
export function textUnder(rest: Line[]): string {
  const margin = rest.reduce((least, { text, indent }) => (text ? Math.min(least, indent) : least), Infinity);
  return rest.map(({ text, indent }) => (text ? ' '.repeat(indent - margin) + text : '')).join('\n');
}
