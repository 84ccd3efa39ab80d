/**
 * This folder turns text, Markdown and a conversation's items into lines for the terminal. This file is a scrolling
 * window on a list of cards. It asks only for the cards in view, so a long list is no slower.
 */

type Deck = { length: number; linesAt(index: number): string[] };

/**
 * A line of a card. Counting from a card, rather than from the top, keeps the view still while other cards
 * grow.
 */
type Position = { index: number; line: number };

const isBefore = (a: Position, b: Position) => a.index < b.index || (a.index === b.index && a.line < b.line);

function moved(deck: Deck, from: Position, by: number): Position {
  let index = from.index;
  let line = from.line + by;
  while (line < 0 && index > 0) line += deck.linesAt(--index).length;
  while (index < deck.length && line >= deck.linesAt(index).length) line -= deck.linesAt(index++).length;
  return { index, line: Math.max(0, line) };
}

export function createViewport() {
  /** The first line in view, or undefined while the viewport follows the end of the list. */
  let top: Position | undefined;
  let pending = 0;
  let pageLines = 1;

  /** Applies the scrolling that was asked for since the last frame, and gives the first line in view. */
  function applyScrolling(deck: Deck, height: number): Position {
    const end = moved(deck, { index: deck.length, line: 0 }, -height);
    if (top && top.index >= deck.length) top = undefined;
    // The card may have become shorter.
    if (top) top.line = Math.min(top.line, deck.linesAt(top.index).length - 1);
    const wanted = moved(deck, top ?? end, pending);
    pending = 0;
    top = isBefore(wanted, end) ? wanted : undefined;
    return top ?? end;
  }

  return {
    /** Gives exactly `height` lines, padded with empty ones. */
    render(deck: Deck, height: number): string[] {
      pageLines = Math.max(1, height - 2);
      const lines: string[] = [];
      let { index, line } = applyScrolling(deck, height);
      for (; index < deck.length && lines.length < height; index++, line = 0)
        lines.push(...deck.linesAt(index).slice(line, line + height - lines.length));
      return lines.concat(Array(height - lines.length).fill(''));
    },
    scroll(lines: number): void {
      pending += lines;
    },
    page(pages: number): void {
      pending += pages * pageLines;
    },
    /** Puts a card's first line in view, or with no card follows the end. */
    show(index?: number): void {
      top = index === undefined ? undefined : { index, line: 0 };
      pending = 0;
    },
    /** True if the view starts in the card at `index` or after it, or is at the end. */
    hasReached: (index: number) => top === undefined || top.index >= index,
    isAtEnd: () => top === undefined,
  };
}
