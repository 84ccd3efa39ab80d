/** Pickers and questions. An open one is shown instead of the composer. */
import { CURSOR_MARKER, fuzzyFilter, Input, matchesKey } from '@earendil-works/pi-tui';
import { oneLine, visible } from '../../ui/escape.ts';
import type { Size } from '../../ui/live-screen.ts';
import type { Colours } from '../../ui/terminal.ts';
import type { Choice, Screen } from '../commands/screen.ts';
import { createList } from '../drawing/choice-list.ts';
import { BOX_MARGIN, box, cut, proseLines } from '../drawing/text.ts';

const MAX_ROWS = 12;
/**
 * The rows that the choices can't have: the picker's borders, filter and count, and the two lines of status.
 */
const OTHER_ROWS = 6;

type Body = { lines(size: Size): string[]; onKey?(key: string): void; accept(): void };
type Dialog = Body & { title: string; footer: string; field: Input; leave(): void };

export type Dialogs = ReturnType<typeof createDialogs>;

function pickerBody<T>(
  field: Input,
  colours: Colours,
  { choices, current, done }: { choices: readonly Choice<T>[]; current: T | undefined; done(value: T): void },
): Body {
  const start = choices.findIndex(({ value }) => value === current);
  let list = createList(choices, colours, Math.max(0, start));
  let filter = '';
  function filtered() {
    if (field.getValue() === filter) return list;
    filter = field.getValue();
    const byLabel = fuzzyFilter([...choices], filter, ({ label }) => label);
    const byDetail = fuzzyFilter([...choices], filter, ({ label, detail = '' }) => `${label} ${detail}`);
    list = createList([...new Set([...byLabel, ...byDetail])], colours);
    return list;
  }
  return {
    lines: ({ width, height }) => [
      ...field.render(width),
      ...filtered().render(width, Math.max(1, Math.min(MAX_ROWS, height - OTHER_ROWS))),
    ],
    onKey: (key) => filtered().move(key),
    accept() {
      const choice = filtered().selected();
      if (choice) done(choice.value);
    },
  };
}

export function createDialogs(colours: Colours, redraw: () => void) {
  /** The first of these dialogs is shown, and the rest wait their turn. */
  const waiting: Dialog[] = [];

  function open<T>(title: string, footer: string, make: (field: Input, done: (value?: T) => void) => Body) {
    return new Promise<T | undefined>((resolve) => {
      const field = new Input();
      field.focused = true;
      function done(value?: T): void {
        waiting.shift();
        resolve(value);
      }
      waiting.push({ ...make(field, done), title, footer, field, leave: () => done() });
      redraw();
    });
  }

  const pick: Screen['pick'] = (title, choices, current) =>
    open(title, 'Type to filter · Enter chooses · Esc leaves', (field, done) =>
      pickerBody(field, colours, { choices, current, done }),
    );

  const ask: Screen['ask'] = (title, { isSecret = false } = {}) =>
    open(title, 'Enter accepts · Esc leaves', (field, done) => ({
      lines: ({ width }) =>
        isSecret
          ? [`> ${'•'.repeat(Math.min(field.getValue().length, width - 3))}${CURSOR_MARKER}`]
          : field.render(width),
      accept: () => done(field.getValue()),
    }));

  return {
    pick,
    ask,
    isOpen: () => waiting.length > 0,
    paste: (text: string) => waiting[0]?.field.handleInput(`\x1b[200~${oneLine(text)}\x1b[201~`),
    press(key: string): void {
      const [dialog] = waiting;
      if (matchesKey(key, 'escape') || matchesKey(key, 'ctrl+c')) dialog?.leave();
      else if (matchesKey(key, 'enter')) dialog?.accept();
      else {
        dialog?.onKey?.(key);
        dialog?.field.handleInput(key > '\x7f' ? visible(key) : key);
      }
    },
    leaveAll(): void {
      while (waiting[0]) waiting[0].leave();
    },
    render({ width, height }: Size): string[] | undefined {
      const [dialog] = waiting;
      if (!dialog) return undefined;
      const title = oneLine(dialog.title);
      const inner = width - BOX_MARGIN;
      // A title that is too long for the border goes inside the box.
      const question = cut(title, inner - 2) === title ? [] : proseLines(dialog.title, inner);
      return box([...question, ...dialog.lines({ width: inner, height: height - question.length })], width, {
        title: question.length > 0 ? '' : colours.bold(title),
        footer: colours.dim(dialog.footer),
        border: colours.cyan,
      });
    },
  };
}
