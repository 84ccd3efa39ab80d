/**
 * A worker's or child's whole activity, which is shown instead of the conversation while the user has it
 * open.
 */
import { toProblem } from '../../base/error.ts';
import type { OpenConversation } from '../../conversation/open.ts';
import type { Card } from '../drawing/cards.ts';
import { createViewport } from '../drawing/viewport.ts';

export type MemberView = ReturnType<typeof openMemberView>;

export function openMemberView(conversation: OpenConversation, id: string, redraw: () => void) {
  const closing = new AbortController();
  const viewport = createViewport();
  let cards: readonly Card[] = [];

  function show(next: readonly Card[]): void {
    cards = next;
    redraw();
  }

  conversation
    .watchMember(
      id,
      (activity) => {
        if (activity.type === 'conversation') return show(activity.items);
        if (cards.length === 0) viewport.show(0);
        show([
          { type: 'note', title: 'Screen', text: activity.screen, format: 'exact' },
          { type: 'note', title: 'Diff', text: activity.diff || 'No changes yet.', format: 'patch' },
        ]);
      },
      closing.signal,
    )
    .catch((error) => show([...cards, { type: 'note', text: toProblem(error).message, isError: true }]));

  return { id, viewport, isExpanded: true, cards: () => cards, close: () => closing.abort() };
}
