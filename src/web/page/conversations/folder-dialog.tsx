import { useRef, useState } from 'preact/hooks';
import { visible } from '../../../ui/escape.ts';
import { call } from '../api.ts';
import { navigate } from '../route.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { useCall } from '../ui/use-call.ts';
import { useQuery } from '../ui/use-query.ts';

/** Gives `/a/` for both `/a/b/` and `/a/b`. */
const parentOf = (folder: string) => folder.replace(/[^/]*\/?$/, '');

export function FolderDialog({ roots, onClose }: { roots: readonly string[]; onClose(): void }) {
  const tops = roots.map((root) => root.replace(/\/?$/, '/'));
  const [folder, setFolder] = useState(tops[0] ?? '');
  const input = useRef<HTMLInputElement>(null);
  const { value } = useQuery('folders', undefined, { folder });
  const { run, busy, problem } = useCall({ inline: true });

  async function start(): Promise<void> {
    const id = await run('openConversation', undefined, { folder });
    if (!id) return;
    onClose();
    navigate('conversations', id);
  }

  /** With nothing to complete, Tab moves the focus as usual. */
  async function complete(event: KeyboardEvent): Promise<void> {
    if (event.key !== 'Tab' || event.shiftKey || value?.completion === folder) return;
    event.preventDefault();
    const reply = await call('folders', undefined, { folder });
    if ('result' in reply) setFolder((now) => (now === folder ? reply.result.completion : now));
  }

  /** Goes to a folder, and focuses the input, because the button that was pressed is about to be removed. */
  function browse(to: string): void {
    setFolder(to);
    input.current?.focus();
  }

  // Above a root there is only the list of roots, which an empty path gives.
  const isInside = tops.some((top) => parentOf(folder).startsWith(top));
  const canGoUp = isInside || (folder !== '' && tops.length > 1);
  return (
    <Dialog
      title="New conversation"
      onClose={onClose}
      submit={{ label: 'Start', run: start, busy, disabled: folder === '' }}
      problem={problem}
    >
      <label class="field">
        <span>Folder</span>
        <input
          ref={input}
          value={folder}
          spellcheck={false}
          autocapitalize="off"
          onInput={(event) => setFolder(event.currentTarget.value)}
          onKeyDown={complete}
        />
      </label>
      <div class="folder-matches card">
        {canGoUp && (
          <Button kind="quiet" icon="back" onClick={() => browse(isInside ? parentOf(folder) : '')}>
            Up
          </Button>
        )}
        {value?.matches.map((match) => (
          <Button key={match} kind="quiet" icon="folder" onClick={() => browse(match)}>
            <span class="truncate">
              {visible(tops.includes(match) ? match : match.slice(parentOf(match).length))}
            </span>
          </Button>
        ))}
        {value?.matches.length === 0 && <p class="muted small">No folders here.</p>}
        {value?.hasMore && <p class="muted small">Type more to see the rest.</p>}
      </div>
      <p class="muted small">
        <kbd>Tab</kbd> completes, and <kbd>Enter</kbd> starts.
      </p>
    </Dialog>
  );
}
