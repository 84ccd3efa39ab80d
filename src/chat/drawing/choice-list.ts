import { matchesKey, SelectList, type SelectListTheme, visibleWidth } from '@earendil-works/pi-tui';
import { oneLine } from '../../ui/escape.ts';
import type { Colours } from '../../ui/terminal.ts';
import type { Choice } from '../commands/screen.ts';
import { cut } from './text.ts';

const PAGE = 8;
const MAX_LABEL_CHARS = 300;

export const listTheme = (colours: Colours): SelectListTheme => ({
  selectedPrefix: colours.cyan,
  selectedText: colours.cyan.bold,
  description: colours.dim,
  scrollInfo: colours.dim,
  noMatch: colours.dim,
});

export type List<T> = ReturnType<typeof createList<T>>;

/** A list of choices with one selected, for the completions and the pickers. */
export function createList<T>(choices: readonly Choice<T>[], colours: Colours, first = 0) {
  const short = (text: string) => oneLine(text.slice(0, MAX_LABEL_CHARS));
  const items = choices.map(({ label, detail }) => ({
    value: '',
    label: short(label),
    description: short(detail ?? ''),
  }));
  const widestDetail = items.reduce((most, item) => Math.max(most, visibleWidth(item.description)), 0);
  let index = first;

  return {
    selected: () => choices[index],
    /** Moves the selection, and returns false if the key isn't one that moves it. */
    move(key: string): boolean {
      if (matchesKey(key, 'up')) index = (index || choices.length) - 1;
      else if (matchesKey(key, 'down')) index = index + 1 < choices.length ? index + 1 : 0;
      else if (matchesKey(key, 'pageUp')) index = Math.max(0, index - PAGE);
      else if (matchesKey(key, 'pageDown')) index = Math.min(choices.length - 1, index + PAGE);
      else return false;
      return true;
    },
    render(width: number, rows: number): string[] {
      if (items.length === 0) return [colours.dim('  Nothing matches')];
      const list = new SelectList(items, rows, listTheme(colours), {
        minPrimaryColumnWidth: 1,
        maxPrimaryColumnWidth: Math.max(Math.floor(width / 2), width - 4 - Math.max(widestDetail, 12)),
        truncatePrimary: ({ text, maxWidth }) => cut(text, maxWidth),
      });
      list.setSelectedIndex(index);
      return list.render(width);
    },
  };
}
