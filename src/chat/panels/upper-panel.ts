/** The upper part of the screen: the conversation or one member of the team, with the open request last. */
import type { OpenConversation } from '../../conversation/open.ts';
import { oneLine } from '../../ui/escape.ts';
import type { Size } from '../../ui/live-screen.ts';
import type { Colours } from '../../ui/terminal.ts';
import { type Card, cardRenderer } from '../drawing/cards.ts';
import { cut, spread } from '../drawing/text.ts';
import { createViewport } from '../drawing/viewport.ts';
import type { Approval } from './approval.ts';
import { type MemberView, openMemberView } from './member-view.ts';
import { statusOf } from './team-panel.ts';
import type { Transcript } from './transcript.ts';

const NOWHERE = Number.POSITIVE_INFINITY;
const WELCOME = '@ adds a file · / starts a command · Ctrl+P lists them · /help shows the keys';

type Parts = { transcript: Transcript; approval: Approval; colours: Colours; redraw(): void };

export type UpperPanel = ReturnType<typeof createUpperPanel>;

export function createUpperPanel({ transcript, approval, colours, redraw }: Parts) {
  const main = { viewport: createViewport(), cards: transcript.cards, isExpanded: false };
  let member: MemberView | undefined;
  let renderer: { style: string; draw(card: Card): string[] } | undefined;
  /**
   * The index of the card whose start the chat itself scrolled to, which tells that apart from the user's own
   * scrolling.
   */
  let scrolledTo = NOWHERE;
  const current = () => member ?? main;

  function drawer(width: number): (card: Card) => string[] {
    const wanted = { width, isExpanded: current().isExpanded };
    const style = JSON.stringify(wanted);
    if (renderer?.style !== style) renderer = { style, draw: cardRenderer({ ...wanted, colours }) };
    return renderer.draw;
  }

  function heading(width: number): string[] {
    const { team, cwd } = transcript.status();
    if (!member) {
      const isBlank = transcript.cards().length === 0 && !approval.card();
      const lines = ['', `  ${colours.bold('muster')} in ${oneLine(cwd)}`, `  ${colours.dim(WELCOME)}`];
      return isBlank ? lines.map((line) => cut(line, width)) : [];
    }
    const found = team.find(({ id }) => id === member?.id);
    const facts = found
      ? [
          colours.bold(oneLine(found.name)),
          oneLine(found.program),
          statusOf(found, colours),
          oneLine(found.task),
        ]
      : [colours.bold(oneLine(member.id)), 'no longer in the team'];
    return [spread(`  ${facts.filter(Boolean).join(' · ')}`, colours.dim('Esc goes back '), width)];
  }

  /** The request to show after the cards. A member's view shows only that member's request. */
  function request(): Card | undefined {
    const card = approval.card();
    return !member || card?.request.worker === member.id ? card : undefined;
  }
  const showsRequest = () =>
    request() !== undefined && current().viewport.hasReached(current().cards().length);

  function closeMember(): void {
    member?.close();
    member = undefined;
  }

  /** Scrolls to the start of a card, so that a long one is read from its beginning. */
  function showCard(index: number): void {
    current().viewport.show(index);
    scrolledTo = index;
  }

  function toEnd(): void {
    scrolledTo = NOWHERE;
    if (request()) showCard(current().cards().length);
    else current().viewport.show();
  }

  return {
    closeMember,
    toEnd,
    viewport: () => current().viewport,
    openMember(conversation: OpenConversation, id: string): void {
      closeMember();
      member = openMemberView(conversation, id, redraw);
      scrolledTo = NOWHERE;
    },
    showLastCard(): void {
      closeMember();
      showCard(transcript.cards().length - 1);
    },
    back: () => (member ? closeMember() : current().viewport.show()),
    toggleFolds(): void {
      current().isExpanded = !current().isExpanded;
    },
    /** Scrolls to a new message or request, unless the user has scrolled back to read. */
    onNews(): void {
      if (current().viewport.hasReached(scrolledTo)) toEnd();
    },
    /** Brings the request into view when the user chooses an answer, so that nothing is answered unseen. */
    onChoice(): void {
      if (showsRequest()) return;
      if (!request()) closeMember();
      toEnd();
    },
    render({ width, height }: Size): string[] {
      const top = heading(width).slice(0, height);
      const cards = current().cards();
      const last = request();
      const draw = drawer(width);
      function linesAt(index: number): string[] {
        const card = cards[index] ?? last;
        return card ? draw(card) : [];
      }
      const deck = { length: cards.length + (last ? 1 : 0), linesAt };
      const lines = current().viewport.render(deck, height - top.length);
      if (current().viewport.isAtEnd()) scrolledTo = NOWHERE;
      if (lines.length > 0 && showsRequest()) approval.markSeen();
      return [...top, ...lines];
    },
  };
}
