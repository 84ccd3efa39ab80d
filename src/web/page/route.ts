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

/** Navigates without adding an entry to the browser's history, so that Back skips the old address. */
export const redirect = (...parts: string[]) => location.replace(href(...parts));
