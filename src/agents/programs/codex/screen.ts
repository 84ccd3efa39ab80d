/**
 * Parses Codex's screen, which has the conversation and, under it, either the input box or a dialog. Only the first
 * line of an entry starts in the first column, so what the model writes can't be mistaken for the input box.
 */
import { rowsOf } from '../screen-text.ts';

export type Choice = { key: string; label: string; isSelected: boolean };

type BoxView = {
  type: 'box';
  hasDraft: boolean;
  /** The box is drawn before Codex has loaded, and a dialog may still take its place. */
  isLoading: boolean;
  isBusy: boolean;
  /** The conversation, as far as it is in view. Empty before the first message. */
  entries: string[];
};

/** `above` holds every line before the choices, because a dialog has no top edge to show where it starts. */
export type DialogView = { type: 'dialog'; above: string[]; choices: Choice[] };

const PLACEHOLDER = '› Ask Codex to do anything';
const BANNER = /^ +>_ OpenAI Codex/m;
const RULE = /^─+$/;
const CHOICE = /^ *([›>] )?(\d)\. (.+)/;
const KEY_HINT =
  /\b(?:enter|esc) (?:to )?(?:confirm|continue|submit|select|cancel|back|go back|skip|dismiss|interrupt|quit)\b/;
const OWN_HINT = /\besc (?:back|skip|dismiss|quit)\b|Press enter to confirm or esc/;

const isGap = (line: string) => line === '' || RULE.test(line);

export const needsAction = (title: string) => /^\[ . \] Action Required/.test(title);

function entriesOf(lines: string[]): string[] {
  return lines
    .filter((line) => !isGap(line))
    .join('\n')
    .split(/\n(?=\S)/)
    .filter((entry) => entry !== '' && !BANNER.test(entry));
}

/** A finished reply is followed by "Worked for", whatever its first line looks like. */
function showsWork(entry = ''): boolean {
  if (/^ +Worked for /m.test(entry)) return false;
  return /^[•◦] (?:.*\(.*esc to interrupt\)|Queued follow-up inputs|Messages to be submitted)/.test(entry);
}

function readBox(lines: string[]): BoxView | undefined {
  const top = lines.findLastIndex((line) => /^\S/.test(line) && !RULE.test(line));
  const first = lines[top] ?? '';
  if (!/^[›!]( |$)/.test(first)) return undefined;
  const gap = lines.findLastIndex(isGap);
  const footer = gap > top ? lines.slice(gap + 1) : [];
  // When Codex knows the terminal's colours, it shades the box and draws no rules.
  const isRuled = RULE.test(lines[top - 1] ?? '') && gap > top && RULE.test(lines[gap] ?? '');
  const isShaded =
    footer.length <= 3 &&
    !KEY_HINT.test(lines.at(-1) ?? '') &&
    (first === PLACEHOLDER || footer.some((line) => / · |tab to queue/.test(line)));
  if (!isRuled && !isShaded) return undefined;

  const entries = entriesOf(lines.slice(0, top));
  const hints = footer.map((line) => line.trim()).join('\n');
  return {
    type: 'box',
    hasDraft: first !== PLACEHOLDER && !hints.includes('? for shortcuts'),
    isLoading: hints === '? for shortcuts',
    isBusy: showsWork(entries.at(-1)),
    entries,
  };
}

function readDialog(lines: string[], title: string): DialogView | undefined {
  const hint = lines.slice(-2).join(' ');
  if (!KEY_HINT.test(hint) && !needsAction(title)) return undefined;
  const start = lines.findLastIndex((line) => CHOICE.exec(line)?.[2] === '1');
  const listed = (start < 0 ? [] : lines.slice(start)).flatMap((line) => {
    const [, cursor, key, label] = CHOICE.exec(line) ?? [];
    return key && label ? [{ key, label, isSelected: cursor !== undefined }] : [];
  });
  // A list with no cursor, or with a later entry under it, belongs to the conversation.
  const isMenu =
    listed.some(({ isSelected }) => isSelected) && !lines.slice(start + 1).some((line) => /^[•■]/.test(line));
  const isOwn =
    needsAction(title) ||
    OWN_HINT.test(hint) ||
    lines.some((line) => /^ *› \d\. |^ {2}Welcome to Codex/.test(line));
  if (!isOwn) return undefined;
  return { type: 'dialog', above: lines.slice(0, isMenu ? start : -1), choices: isMenu ? listed : [] };
}

export function readScreen(screen: string, title: string): BoxView | DialogView | undefined {
  const lines = rowsOf(screen);
  return readBox(lines) ?? readDialog(lines, title);
}
