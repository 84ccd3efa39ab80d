/** The route says which view is shown. It is the part of the page's address that follows the #. */
import { createStore } from './ui/store.ts';

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

const partsNow = () => (/^#\/(.+)/.exec(location.hash)?.[1] ?? '').split('/').filter(Boolean).map(decode);

const route = createStore(partsNow());
addEventListener('hashchange', () => route.set(partsNow()));

/** Gives the route's parts: `#/agent/ID/diff` is `['agent', ID, 'diff']`. */
export const useRoute = route.use;

export const href = (...parts: string[]) => `#/${parts.map(encodeURIComponent).join('/')}`;

export function navigate(...parts: string[]): void {
  location.hash = href(...parts);
}

/** Changes the address in place, so that Back skips the old one and an open dialog stays open. */
export function redirect(...parts: string[]): void {
  history.replaceState(history.state, '', href(...parts));
  queueMicrotask(() => route.set(partsNow()));
}
