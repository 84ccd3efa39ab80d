import { useLayoutEffect, useRef } from 'preact/hooks';
import { visible } from '../../../ui/escape.ts';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { changeComments, editing } from './comment-store.ts';
import { type LineComment, showPath } from './review.ts';

type Props = {
  agentId: string;
  comment: LineComment;
  /** Says why the comment is not shown under its line, if it isn't. */
  astray?: string;
};

export function CommentBox({ agentId, comment, astray }: Props) {
  const { id, text } = comment;
  const box = useRef<HTMLDivElement>(null);
  const field = useRef<HTMLTextAreaElement>(null);
  const isEditing = editing.use() === id;
  const hadFocus = field.current !== null && document.activeElement === field.current;
  useLayoutEffect(() => {
    field.current?.focus();
    if (isEditing) box.current?.scrollIntoView({ block: 'nearest' });
  }, [isEditing]);
  // A refresh of the diff can move the comment, which takes the focus away, so the focus is restored.
  useLayoutEffect(() => {
    if (hadFocus) field.current?.focus({ preventScroll: true });
  });
  if (!isEditing && text.trim() === '') return null;

  function finish(isKept: boolean): void {
    let row = box.current?.previousElementSibling;
    while (row?.matches('.line-comment')) row = row.previousElementSibling;
    row?.querySelector<HTMLElement>('button.patch-gutter')?.focus();
    editing.set(undefined);
    changeComments(agentId, (all) => all.filter((each) => each.id !== id || (isKept && each.text.trim())));
  }

  return (
    <div class="line-comment" ref={box}>
      {astray && (
        <div class="stack">
          <p class="row small muted">
            <Badge tone="warn">{astray}</Badge>
            {showPath(comment.path)}:{comment.line}
          </p>
          <pre class="output">{visible(comment.code)}</pre>
        </div>
      )}
      {isEditing ? (
        <textarea
          ref={field}
          aria-label="Comment"
          placeholder="What should change here?"
          rows={3}
          value={text}
          onInput={({ currentTarget: { value } }) =>
            changeComments(agentId, (all) =>
              all.map((each) => (each.id === id ? { ...each, text: value } : each)),
            )
          }
          onKeyDown={(event) => {
            const { key, ctrlKey, metaKey, isComposing } = event;
            if (isComposing || (key !== 'Escape' && !(key === 'Enter' && (ctrlKey || metaKey)))) return;
            event.preventDefault();
            finish(true);
          }}
        />
      ) : (
        <p class="line-comment-text">{text}</p>
      )}
      <div class="row">
        <Button
          small
          kind={isEditing ? 'plain' : 'quiet'}
          onClick={() => (isEditing ? finish(true) : editing.set(id))}
        >
          {isEditing ? 'Done' : 'Edit'}
        </Button>
        <Button small kind="quiet" onClick={() => finish(false)}>
          Delete
        </Button>
      </div>
    </div>
  );
}
