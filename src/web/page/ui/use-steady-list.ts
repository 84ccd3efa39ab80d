import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';

/** A click this soon after something appears was meant for what was there before. */
export const REACTION_MS = 600;

const timers = new WeakMap<Element, number>();

function markMoved(item: Element): void {
  clearTimeout(timers.get(item));
  item.toggleAttribute('data-moved', true);
  timers.set(
    item,
    window.setTimeout(() => item.removeAttribute('data-moved'), REACTION_MS),
  );
}

/**
 * Guards a list whose items move by themselves against stray clicks. An item that has just moved on the screen is
 * marked `data-moved`, and its style then lets no click through. The focus stays on its item wherever that goes.
 */
export function useSteadyList<List extends HTMLElement>() {
  const list = useRef<List>(null);
  const positions = useRef<Map<Element, DOMRect>>(undefined);
  const focused = list.current?.contains(document.activeElement) ? document.activeElement : null;
  const focusedItem = focused?.closest('li');

  function measure(): Map<Element, DOMRect> {
    positions.current = new Map(
      [...(list.current?.children ?? [])].map((item) => [item, item.getBoundingClientRect()]),
    );
    return positions.current;
  }

  function markThoseMoved(): void {
    const before = positions.current;
    for (const [item, { x, y }] of measure()) {
      const was = before?.get(item);
      if (before && (!was || Math.hypot(was.x - x, was.y - y) > 1)) markMoved(item);
    }
  }
  // An item may grow without the list being drawn again, as when a request's change has loaded.
  const growth = useMemo(() => new ResizeObserver(markThoseMoved), []);

  // Positions are measured again after a scroll or a resize, so that the user's own movements mark no item.
  useLayoutEffect(() => {
    const leaving = new AbortController();
    for (const type of ['scroll', 'resize'])
      addEventListener(type, measure, { capture: true, signal: leaving.signal });
    return () => {
      leaving.abort();
      growth.disconnect();
    };
  }, []);

  useLayoutEffect(() => {
    markThoseMoved();
    if (list.current) growth.observe(list.current);
    if (focused instanceof HTMLElement && document.activeElement === document.body)
      (focused.isConnected ? focused : focusedItem?.querySelector('a'))?.focus({ preventScroll: true });
  });
  return list;
}
