import { useEffect } from 'preact/hooks';
import { visible } from '../../../ui/escape.ts';
import { createStore } from '../ui/store.ts';
import type * as highlighter from './highlight.ts';

const loaded = createStore<typeof highlighter | undefined>(undefined);

/** Gives the highlighter once its grammars have loaded. Until then, or if they fail to, code is shown plain. */
export function useHighlighter(isWanted: boolean) {
  useEffect(() => {
    if (isWanted && !loaded.get()) import('./highlight.ts').then(loaded.set, () => {});
  }, [isWanted]);
  return loaded.use();
}

export const drawTokens = (tokens: highlighter.Token[]) =>
  tokens.map(({ text, classes }) => (classes ? <span class={classes}>{visible(text)}</span> : visible(text)));
