import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Problem } from '../../../base/error.ts';
import { visible } from '../../../ui/escape.ts';
import { Button } from './button.tsx';
import { Notice, ProblemNotice } from './notice.tsx';
import { createStore } from './store.ts';

const DONE_MS = 6000;
const OFFER_MS = 15_000;

const toasts = createStore<{ id: number; content: ComponentChildren }[]>([]);
let serial = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((each) => each.id !== id));

function show(content: ComponentChildren): number {
  toasts.set([...toasts.get(), { id: ++serial, content }]);
  return serial;
}

/** A toast that reports success disappears by itself. Warnings and problems stay until they are dismissed. */
export const toast = {
  done: (text: string) => void setTimeout(dismiss, DONE_MS, show(<Notice tone="ok">{visible(text)}</Notice>)),
  /** Reports success with a button for a next step, and stays for longer than `done`. */
  offer(text: string, label: string, action: () => void): void {
    const take = () => {
      dismiss(id);
      action();
    };
    const id = show(
      <Notice tone="ok">
        <p>{visible(text)}</p>
        <p>
          <Button small onClick={take}>
            {label}
          </Button>
        </p>
      </Notice>,
    );
    setTimeout(dismiss, OFFER_MS, id);
  },
  warn: (text: string) => void show(<Notice tone="warn">{visible(text)}</Notice>),
  problem: (problem: Problem) => void show(<ProblemNotice problem={problem} />),
};

export function Toasts() {
  const shown = toasts.use();
  const list = useRef<HTMLElement>(null);
  // The newest is brought into view, since those that stay may already fill the room.
  useLayoutEffect(() => list.current?.lastElementChild?.scrollIntoView({ block: 'nearest' }), [shown]);
  return (
    <section class="toasts" aria-label="Notifications" aria-live="polite" ref={list}>
      {shown.map(({ id, content }) => (
        <div class="toast" key={id}>
          {content}
          <Button kind="quiet" small icon="close" label="Dismiss" onClick={() => dismiss(id)} />
        </div>
      ))}
    </section>
  );
}
