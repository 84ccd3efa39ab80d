import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { oneLine } from '../../../ui/escape.ts';
import { Notice } from '../ui/notice.tsx';
import { Since } from '../ui/since.tsx';

type Props = { what: string; at: string; changes: readonly string[]; children?: ComponentChildren };

/** Stands in for a result that no longer holds, and says why. The result itself is shown only on request. */
export function Outdated({ what, at, changes, children }: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <Notice tone="warn">
      <p>
        The {what} of <Since at={at} /> ago no longer holds: {oneLine(changes.join('; '))}.
      </p>
      {children && (
        <details class="outdated" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
          <summary class="muted small">What it found then</summary>
          {isOpen && <div class="stack">{children}</div>}
        </details>
      )}
    </Notice>
  );
}
