import { createStore } from './store.ts';

const drafts = createStore<Record<string, string>>({});

/**
 * Keeps text that the user is writing. The text survives its component and a reload of the tab, until it is set to ''.
 * With `ifStill`, the setter acts only if the text still equals that, because the user may have typed during a send.
 */
export function useDraft(name: string): [string, (text: string, ifStill?: string) => void] {
  const key = `muster-draft:${name}`;
  const read = () => drafts.get()[key] ?? sessionStorage.getItem(key) ?? '';
  function write(text: string, ifStill = read()): void {
    if (read() !== ifStill) return;
    drafts.set({ ...drafts.get(), [key]: text });
    try {
      sessionStorage.removeItem(key);
      if (text) sessionStorage.setItem(key, text);
    } catch {
      // Storage is full. The draft is still in memory.
    }
  }
  drafts.use();
  return [read(), write];
}
