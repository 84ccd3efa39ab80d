/**
 * The composer is where the user writes. It is pi-tui's editor, with completions added and API keys masked.
 */
import { CURSOR_MARKER, Editor, matchesKey, type TUI } from '@earendil-works/pi-tui';
import type { Context } from '../../fleet/context.ts';
import { visible } from '../../ui/escape.ts';
import type { Size } from '../../ui/live-screen.ts';
import type { Colours } from '../../ui/terminal.ts';
import { isSecretLine, maskSecret } from '../commands/index.ts';
import { createList, type List, listTheme } from '../drawing/choice-list.ts';
import { cut } from '../drawing/text.ts';
import { createCompleter } from './completions.ts';

const MENU_ROWS = 6;
/**
 * The editor lays out all of its text at each key. So text longer than this is held as a paste, and is left
 * out of the history.
 */
const MAX_EDITED_CHARS = 20_000;
/** This sign stands for a tab while editing, because the editor would turn a tab into spaces. */
const TAB_SIGN = '␉';
const BACKSPACE = '\x7f';

type Options = {
  ctx: Context;
  colours: Colours;
  cwd(): string;
  onSubmit(text: string): void;
  redraw(): void;
};

export type Composer = ReturnType<typeof createComposer>;

const editable = (text: string) => visible(text.replace(/\r\n?/g, '\n')).replaceAll('\t', TAB_SIGN);
const isTyping = (key: string) => key >= ' ' || matchesKey(key, 'backspace');

export function createComposer({ ctx, colours, cwd, onSubmit, redraw }: Options) {
  /** The editor expects a TUI as its parent, but uses only these two members. */
  const editorParent = { terminal: { rows: 0 }, requestRender: redraw };
  let editor = newEditor();
  let menu: { typed: string; list: List<string> } | undefined;
  let isCompleting = false;
  const complete = createCompleter(ctx, cwd, () => {
    offer(isCompleting);
    redraw();
  });

  function newEditor(): Editor {
    const theme = { borderColor: colours.dim, selectList: listTheme(colours) };
    const made = new Editor(editorParent as TUI, theme, { paddingX: 2 });
    made.focused = true;
    made.onSubmit = (text) => text && onSubmit(text.replaceAll(TAB_SIGN, '\t'));
    return made;
  }
  /**
   * True once an API key may follow the command. Until then, the command's name is completed and edited as
   * usual.
   */
  function isSecret(): boolean {
    const text = editor.getExpandedText();
    return isSecretLine(text) && /\S\s/.test(text);
  }

  /**
   * Works out the completions. This runs at each key, so Enter never takes a choice that was offered for
   * older text.
   */
  function offer(isWanted: boolean): void {
    isCompleting = isWanted && !isSecret();
    const { line, col } = editor.getCursor();
    const found = complete(isCompleting ? (editor.getLines()[line] ?? '').slice(0, col) : '', line === 0);
    menu = found?.choices.length
      ? { typed: found.typed, list: createList(found.choices, colours) }
      : undefined;
  }

  function accept(typed: string, value: string): void {
    const start = editor.getCursor().col - typed.length;
    while (editor.getCursor().col > start) editor.handleInput(BACKSPACE);
    editor.insertTextAtCursor(`${editable(value)} `);
    offer(false);
  }

  /**
   * Gives a key to the menu, and returns false if the editor should get it. Enter on a word that is already
   * complete sends the line.
   */
  function pressInMenu(key: string): boolean {
    const value = menu?.list.selected()?.value;
    if (!menu || value === undefined) return false;
    if (matchesKey(key, 'escape')) offer(false);
    else if (matchesKey(key, 'tab') || (key === '\r' && value !== menu.typed)) accept(menu.typed, value);
    else return menu.list.move(key);
    return true;
  }

  function paste(text: string): void {
    editor.handleInput(`\x1b[200~${editable(text)}\x1b[201~`);
    offer(false);
  }

  function setDraft(text: string): void {
    editor.setText(text.length > MAX_EDITED_CHARS ? '' : editable(text));
    if (text.length > MAX_EDITED_CHARS) paste(text);
    offer(false);
  }

  function remember(text: string): void {
    if (text.length <= MAX_EDITED_CHARS && !isSecretLine(text)) editor.addToHistory(editable(text));
  }

  return {
    paste,
    setDraft,
    remember,
    isEmpty: () => editor.getText() === '',
    hasMenu: () => menu !== undefined,
    press(key: string): void {
      if (pressInMenu(key)) return;
      // An API key can be edited only at its end. If the command before it were deleted, it would be drawn
      // and sent as a message.
      if (isSecret() && !isTyping(key) && key !== '\r') {
        if (matchesKey(key, 'ctrl+u') || matchesKey(key, 'ctrl+w')) setDraft('');
        return;
      }
      editor.handleInput(key > BACKSPACE ? visible(key) : key);
      offer(isTyping(key) || matchesKey(key, 'tab'));
    },
    /** Replaces the history. The editor can't forget its own, so a new editor takes over the draft. */
    setHistory(texts: readonly string[]): void {
      const draft = editor.getExpandedText();
      editor = newEditor();
      for (const text of texts) remember(text);
      setDraft(draft);
    },
    render({ width, height }: Size): string[] {
      editorParent.terminal.rows = height;
      const rule = colours.dim('─'.repeat(width));
      const masked = () => cut(maskSecret(editor.getExpandedText()).replace(/\s/g, ' '), width - 4);
      const [top = '', first = '', ...rest] = isSecret()
        ? [rule, `  ${masked()}${CURSOR_MARKER}\x1b[7m \x1b[0m`, rule]
        : editor.render(width);
      const choices = menu?.list.render(width, MENU_ROWS) ?? [];
      return [...choices, top, `${colours.cyan.bold('>')}${first.slice(1)}`, ...rest];
    },
  };
}
