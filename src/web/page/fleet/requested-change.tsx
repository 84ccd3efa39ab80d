/** Shows the change that a request would make. Its answers come after it, so that reaching them passes over it all. */
import type { ComponentChildren } from 'preact';
import type { RequestedChange } from '../../../fleet/messages/requested-change.ts';
import { visible } from '../../../ui/escape.ts';
import { Patch } from '../code/patch.tsx';
import { Notice } from '../ui/notice.tsx';
import './requested-change.css';

/** The name stays at the top of the scrolling box, so that it is still in view beside the answers. */
export function Asker({ name, folder }: { name: string; folder: string }) {
  return (
    <>
      <h3 class="request-asker">{name} asks</h3>
      <Folder path={folder} />
    </>
  );
}

export function Folder({ path }: { path: string }) {
  return (
    <p class="request-folder muted small">
      in <code>{visible(path)}</code>
    </p>
  );
}

/** `path` gives the language. */
export function Change({ change, path }: { change: RequestedChange; path: string }) {
  if ('patch' in change)
    return change.patch ? (
      <Patch patch={change.patch} path={path} uncut />
    ) : (
      <p class="muted small">No line would change.</p>
    );
  return (
    <>
      <p class="small">muster could not read this request whole, so here is the agent's screen.</p>
      <pre class="request-screen">{visible(change.screen.trim())}</pre>
      <Notice tone="warn">The screen may not show all that a yes allows.</Notice>
    </>
  );
}

/** Ends a request that is inside a scrolling box. Until it is scrolled to, a line says that there is more. */
export function Answers({ children }: { children: ComponentChildren }) {
  return (
    <>
      <p class="request-more small truncate" aria-hidden="true">
        ↓ Scroll to read the rest, and answer
      </p>
      <footer class="request-answers stack">{children}</footer>
    </>
  );
}
