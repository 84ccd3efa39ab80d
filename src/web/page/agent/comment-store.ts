/** Unsent comments are saved in the browser's local storage at each keystroke, and shared by its tabs. */
import { useMemo } from 'preact/hooks';
import { createStore } from '../ui/store.ts';
import { toast } from '../ui/toasts.tsx';
import type { LineComment } from './review.ts';

const keyOf = (agentId: string) => `muster-comments-v1:${agentId}`;

/** Holds, by agent id, the comments that local storage had no room for. */
const unsaved = new Map<string, string>();
const changed = createStore({});
addEventListener('storage', () => changed.set({}));

/** The id of the comment that is being written. */
export const editing = createStore<string | undefined>(undefined);

const stored = (agentId: string) => unsaved.get(agentId) ?? localStorage.getItem(keyOf(agentId)) ?? '[]';

function parse(text: string): LineComment[] {
  try {
    return JSON.parse(text).filter((each: LineComment) => each.id && each.around);
  } catch {
    return [];
  }
}

export function useComments(agentId: string): LineComment[] {
  changed.use();
  const text = stored(agentId);
  return useMemo(() => parse(text), [text]);
}

export function changeComments(agentId: string, change: (comments: LineComment[]) => LineComment[]): void {
  const comments = change(parse(stored(agentId)));
  const text = JSON.stringify(comments);
  try {
    if (comments.length > 0) localStorage.setItem(keyOf(agentId), text);
    else localStorage.removeItem(keyOf(agentId));
    unsaved.delete(agentId);
  } catch {
    if (!unsaved.has(agentId))
      toast.warn("The browser's storage is full, so a reload would lose your latest comments.");
    unsaved.set(agentId, text);
  }
  changed.set({});
}
