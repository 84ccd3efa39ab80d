import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createViewport } from '../../../src/chat/drawing/viewport.ts';

const deckOf = (cards) => ({ length: cards.length, linesAt: (index) => cards[index] });

test('scrolling by cards shows what scrolling one long list of lines would', () => {
  const step = fc.record({
    added: fc.array(fc.integer({ min: 1, max: 12 })),
    by: fc.integer({ min: -40, max: 40 }),
  });
  fc.assert(
    fc.property(fc.array(step), fc.integer({ min: 1, max: 20 }), (steps, height) => {
      const viewport = createViewport();
      const cards = [];
      let top: number | undefined;
      for (const { added, by } of steps) {
        for (const size of added) cards.push(Array.from({ length: size }, (_, n) => `${cards.length}.${n}`));
        const end = Math.max(0, cards.flat().length - height);
        const wanted = Math.min(end, Math.max(0, (top ?? end) + by));
        top = wanted < end ? wanted : undefined;
        viewport.scroll(by);
        const shown = viewport.render(deckOf(cards), height);
        expect(shown).toHaveLength(height);
        expect(shown.filter(Boolean)).toEqual(cards.flat().slice(wanted, wanted + height));
      }
    }),
  );
});

test('of 2,000 cards, only those in view are drawn', () => {
  const asked = new Set();
  const linesAt = (index) => asked.add(index) && ['a', 'b', 'c'];
  createViewport().render({ length: 2000, linesAt }, 12);
  expect([...asked].sort()).toEqual([1996, 1997, 1998, 1999]);
});
