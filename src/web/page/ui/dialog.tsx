import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Problem } from '../../../base/error.ts';
import { closeOnBack } from './back-button.ts';
import { Button } from './button.tsx';
import { ProblemNotice } from './notice.tsx';
import { createStore } from './store.ts';

type Draw = (close: () => void) => ComponentChildren;

const current = createStore<{ id: number; draw: Draw } | undefined>(undefined);
let serial = 0;

/** Opens a dialog at the root of the page, so that it stays open if an update removes the component that opened it. */
export const openDialog = (draw: Draw) => current.set({ id: ++serial, draw });

export function CurrentDialog() {
  const open = current.use();
  const close = () => current.get() === open && current.set(undefined);
  useLayoutEffect(() => open && closeOnBack(close), [open]);
  return open && <div key={open.id}>{open.draw(close)}</div>;
}

type Props = {
  title: string;
  onClose(): void;
  /** The main button, which Ctrl+Enter presses too. */
  submit?: { label: string; run(): unknown; busy?: boolean; disabled?: boolean; danger?: boolean };
  problem?: Problem | undefined;
  children?: ComponentChildren;
};

export function Dialog({ title, onClose, submit, problem, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // The dialog is closed before it is removed, because only closing returns the focus to where it was.
    return () => element?.close();
  }, []);
  useLayoutEffect(() => {
    if (problem) dialog.current?.querySelector('footer')?.scrollIntoView({ block: 'nearest' });
  }, [problem]);
  return (
    <dialog ref={dialog} class="dialog" aria-label={title} onClose={onClose}>
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (submit && !submit.busy && !submit.disabled) submit.run();
        }}
        onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
          if (key === 'Enter' && (ctrlKey || metaKey)) currentTarget.requestSubmit();
        }}
      >
        <h2>{title}</h2>
        {children}
        {problem && <ProblemNotice problem={problem} />}
        <footer class="row">
          <Button onClick={onClose}>{submit && !submit.busy ? 'Cancel' : 'Close'}</Button>
          {submit && (
            <Button
              type="submit"
              kind={submit.danger ? 'danger' : 'primary'}
              busy={submit.busy ?? false}
              disabled={submit.disabled}
            >
              {submit.label}
            </Button>
          )}
        </footer>
      </form>
    </dialog>
  );
}
