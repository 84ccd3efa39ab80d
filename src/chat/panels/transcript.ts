/** The conversation's items and this screen's own notes, in the order in which they came. */
import { applyUpdate, type Update, type View } from '../../socket/view.ts';
import type { Card, Note } from '../drawing/cards.ts';

const CLEARED = -1;

export type Transcript = ReturnType<typeof createTranscript>;

export function createTranscript(first: View) {
  let view = first;
  let cards: Card[] = [];
  /** For each of the conversation's items, its index in `cards`, or CLEARED if /clear has hidden it. */
  let cardIndexes: number[] = [];

  return {
    status: () => view.status,
    cards: (): readonly Card[] => cards,
    lastReply: () => view.items.flatMap((item) => (item.type === 'assistant' && item.text) || []).at(-1),
    take(update: Update): void {
      view = applyUpdate(view, update) ?? view;
      if (update.type === 'reset') {
        cards = [...view.items];
        cardIndexes = cards.map((_, index) => index);
      } else if (update.type !== 'status') {
        const item = view.items[update.index];
        const cardIndex = cardIndexes[update.index] ?? cards.length;
        cardIndexes[update.index] = cardIndex;
        if (item && cardIndex !== CLEARED) cards[cardIndex] = item;
      }
    },
    add(note: Note): void {
      cards.push(note);
    },
    clear(): void {
      cards = [];
      cardIndexes.fill(CLEARED);
    },
  };
}
