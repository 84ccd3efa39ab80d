import { useMemo, useState } from 'preact/hooks';
import type { Item } from '../../../socket/view.ts';
import { visible } from '../../../ui/escape.ts';
import { Patch } from '../code/patch.tsx';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { Notice } from '../ui/notice.tsx';
import { Markdown } from './markdown.tsx';

const CARDS_AT_ONCE = 150;
const MARKS = { running: 'spinner', done: 'check', failed: 'close', denied: 'stop' } as const;

function draw(item: Item) {
  if (item.type === 'user') return <p class="message-user verbatim">{visible(item.text)}</p>;
  if (item.type === 'notice')
    return (
      <Notice tone={item.isError ? 'bad' : 'neutral'}>
        <p class="verbatim">{visible(item.text)}</p>
      </Notice>
    );
  if (item.type === 'assistant')
    return (
      <div class="message-reply stack">
        {item.reasoning && (
          <details class="muted small">
            <summary>Thinking</summary>
            <p class="verbatim">{visible(item.reasoning)}</p>
          </details>
        )}
        <Markdown text={visible(item.text)} />
      </div>
    );
  const { title, state, output } = item;
  // The patch is shown only once the call is done, so that a pending or failed change doesn't look as if it were made.
  const patch = state === 'done' && item.patch;
  return (
    <details class="message-call card" open={Boolean(patch) || state === 'failed'} data-state={state}>
      <summary>
        <Icon name={MARKS[state]} />
        {state === 'denied' ? <Badge tone="warn">denied</Badge> : <span class="sr-only">{state}</span>}
        <code class="truncate">{visible(title)}</code>
      </summary>
      {patch ? (
        <Patch patch={patch} path={title} />
      ) : (
        <pre class="output">{visible(output) || 'No output.'}</pre>
      )}
    </details>
  );
}

/** An item that changes arrives as a new object, so an unchanged item is never drawn again. */
const Card = ({ item }: { item: Item }) => useMemo(() => draw(item), [item]);

/** Shows the latest cards, and earlier ones on request. The style sheet keeps it scrolled to the end. */
export function Transcript({ items }: { items: Item[] }) {
  const [first, setFirst] = useState(Math.max(0, items.length - CARDS_AT_ONCE));
  const from = first < items.length ? first : Math.max(0, items.length - CARDS_AT_ONCE);
  return (
    <div class="transcript">
      <div class="stack">
        {from > 0 && (
          <Button onClick={() => setFirst(Math.max(0, from - CARDS_AT_ONCE))}>Show earlier ({from})</Button>
        )}
        {items.slice(from).map((item) => (
          <Card key={item.id} item={item} />
        ))}
      </div>
    </div>
  );
}
