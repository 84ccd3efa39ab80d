/**
 * This folder handles the chat's keyboard and mouse. This file sends each key, paste and mouse event to the part that
 * it is for.
 */
import { type KeyId, matchesKey } from '@earendil-works/pi-tui';
import type { Frame, Parts } from '../panels/layout.ts';
import type { Input, Mouse } from '../terminal/display.ts';
import { highlighted, type Selection, selectedText } from './selection.ts';

const WHEEL_LINES = 3;

export type Actions = {
  /** Cancels the running turn, and returns false if there is none. */
  cancel(): boolean;
  exit(): void;
  copy(text: string): void;
  copyReply(): void;
  openPalette(): void;
  pickMember(): void;
  openMember(id: string): void;
  repaint(): void;
  suspend(): void;
};

type Shortcuts = Partial<Record<KeyId, () => void>>;

const lookUp = (shortcuts: Shortcuts, key: string) =>
  Object.entries(shortcuts).find(([id]) => matchesKey(key, id as KeyId))?.[1];

export function createControls({ upperPanel, approval, composer, dialogs }: Parts, actions: Actions) {
  let selection: Selection | undefined;

  const everywhere: Shortcuts = {
    'ctrl+z': actions.suspend,
    'ctrl+l': actions.repaint,
    'ctrl+y': actions.copyReply,
    'ctrl+o': upperPanel.toggleFolds,
  };
  const scrolling: Shortcuts = {
    pageUp: () => upperPanel.viewport().page(-1),
    pageDown: () => upperPanel.viewport().page(1),
    'ctrl+home': () => upperPanel.viewport().show(0),
    'ctrl+end': () => upperPanel.viewport().show(),
  };
  const whileTyping: Shortcuts = {
    'ctrl+p': actions.openPalette,
    'ctrl+t': actions.pickMember,
    'ctrl+c'() {
      if (actions.cancel()) return;
      if (composer.isEmpty()) actions.exit();
      else composer.setDraft('');
    },
  };

  function press(key: string): void {
    const shortcut = lookUp(everywhere, key) ?? (dialogs.isOpen() ? undefined : lookUp(scrolling, key));
    if (shortcut) shortcut();
    else if (dialogs.isOpen()) {
      approval.unchoose();
      dialogs.press(key);
    } else {
      if (!approval.press(key)) type(key);
      if (approval.hasChoice()) upperPanel.onChoice();
    }
  }

  function type(key: string): void {
    const shortcut = lookUp(whileTyping, key);
    if (shortcut) shortcut();
    else if (matchesKey(key, 'ctrl+d') && composer.isEmpty()) actions.exit();
    else if (matchesKey(key, 'escape') && !composer.hasMenu()) upperPanel.back();
    else composer.press(key);
  }

  function point({ action, ...at }: Mouse, frame: Frame): void {
    if (action === 'up' || action === 'down')
      upperPanel.viewport().scroll(action === 'up' ? -WHEEL_LINES : WHEEL_LINES);
    else if (action === 'press') selection = { frame, from: at, to: at };
    else if (selection) {
      selection.to = at;
      if (action === 'release') release(selection);
    }
  }

  function release(done: Selection): void {
    selection = undefined;
    const isClick = done.from.row === done.to.row && done.from.column === done.to.column;
    const member = done.frame.memberAt(done.from);
    if (isClick && member) actions.openMember(member.id);
    else if (!isClick && selectedText(done).trim()) actions.copy(selectedText(done));
  }

  return {
    /** While the mouse button is down, gives the frozen frame with its selection highlighted. */
    held: () =>
      selection && (selection.from === selection.to ? selection.frame.lines : highlighted(selection)),
    take(input: Input, frame: Frame) {
      if ('mouse' in input) return point(input.mouse, frame);
      selection = undefined;
      if ('key' in input) return press(input.key);
      approval.unchoose();
      (dialogs.isOpen() ? dialogs : composer).paste(input.paste);
    },
  };
}
