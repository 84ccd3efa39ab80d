/** The conversation's items and this screen's own notes, in the order in which they came. */
import { applyUpdate, type Update, type View } from '../../socket/view.ts';
import type { Card, Note } from '../drawing/cards.ts';

const CLEARED = -1;

export type Transcript = ReturnType<typeof createTranscript>;

export function createTranscript(first: View) {
  let view = first;
  let cards: Card[] = [];
  /** Where each item is among the cards. */
  let places: number[] = [];

  return {
    status: () => view.status,
    cards: (): readonly Card[] => cards,
    lastReply: () => view.items.flatMap((item) => (item.type === 'assistant' && item.text) || []).at(-1),
    take(update: Update): void {
      view = applyUpdate(view, update) ?? view;
      if (update.type === 'reset') {
        cards = [...view.items];
        places = cards.map((_, index) => index);
      } else if (update.type !== 'status') {
        const item = view.items[update.index];
        const place = places[update.index] ?? cards.length;
        places[update.index] = place;
        if (item && place !== CLEARED) cards[place] = item;
      }
    },
    add(note: Note): void {
      cards.push(note);
    },
    clear(): void {
      cards = [];
      places.fill(CLEARED);
    },
  };
}
