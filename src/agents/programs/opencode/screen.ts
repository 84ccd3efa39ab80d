/**
 * Parses opencode's screen. Dialogs and the input box are in a panel at the very bottom, below all that the model says.
 */
import type { Dialog } from '../../dialog.ts';
import { askToSubmit, choicesIn, readRows, SUBMIT } from '../question.ts';

type Input = {
  /** What is typed and not yet sent. */
  draft: string;
  /** Whether this is the start screen, which belongs to no conversation. */
  isHome: boolean;
  shellMode: boolean;
  working: boolean;
  interrupted: boolean;
};

const INPUT_EDGE = /^( +)╹▀{20,}/;
const PANEL = /^ {2}┃/;
/** The columns from a pop-up's title to the end of its "esc" hint, for each size and padding that a pop-up can have. */
const POP_UP_SPANS = [52, 56, 80, 84, 108, 112];
const SIDEBAR_WIDTH = 42;

/** Leaves out the sidebar, and the hints at the right. */
const leftPart = (text: string) => text.trim().split(/ {4,}/)[0] ?? '';

/** The lines of the panel that ends at `end`, without its bar. */
function panelTo(lines: string[], end: number, column: number): string[] {
  const top = lines.findLastIndex((line, n) => n < end && line[column] !== '┃');
  return lines.slice(top + 1, end).map((line) => line.slice(column + 1));
}

export function readInput(screen: string): Input | undefined {
  const lines = screen.trimEnd().split('\n');
  const at = lines.findLastIndex((line) => INPUT_EDGE.test(line));
  const [edge, indent] = INPUT_EDGE.exec(lines[at] ?? '') ?? [];
  const below = lines.slice(at + 1);
  if (!edge || !indent || below.some((line) => PANEL.test(line))) return undefined;
  const panel = panelTo(lines, at, indent.length).map((line) =>
    line.slice(0, edge.length - indent.length - 1),
  );
  const typed = panel.slice(0, -1).map((line) => line.trim());
  const draft = typed.join('\n').trim();
  const last = lines.findLast((line) => line.startsWith('     ▣ ')) ?? '';
  return {
    draft: /^(Ask anything|Run a command)…/.test(draft) ? '' : draft,
    isHome: lines.some((line, n) => n < at && /^ {6,}█▀▀█ █▀▀█ █▀▀█ █▀▀▄/.test(line)),
    shellMode: /^ *Shell\b(?! ·)/.test(panel.at(-1) ?? ''),
    working: below.some((line) => /esc (again to )?interrupt/.test(line)),
    interrupted: last.includes(' · interrupted'),
  };
}

/**
 * Reads a pop-up, such as the command palette or the list of models. It covers the input box, and receives the keys.
 */
function readPopUp(lines: string[]): Dialog | undefined {
  const width = lines.reduce((most, line) => Math.max(most, line.length), 0);
  for (const line of lines) {
    const match = /(?<= {2})(\S+(?: \S+)*) {8,}esc(?= |$)/.exec(line);
    if (!match?.[1] || !POP_UP_SPANS.includes(match[0].length)) continue;
    const beyond = 2 * match.index + match[0].length - width;
    // A real pop-up is centred in the pane, which is wider than the longest line by at most the sidebar.
    if (beyond >= -1 && beyond <= SIDEBAR_WIDTH) return { kind: 'other', summary: match[1] };
  }
  return undefined;
}

/** The lines of the dialog at the bottom of the screen, without those that hold only the sidebar. */
function dialogPanel(screen: string): string[] {
  const lines = screen.trimEnd().split('\n');
  const end = lines.findLastIndex((line) => PANEL.test(line)) + 1;
  if (end === 0 || lines.length - end > 2) return [];
  return panelTo(lines, end, 2).filter((line) => /^ {1,8}\S/.test(line));
}

const withoutSidebar = (line: string) => line.slice(0, line.search(/\S/)) + leftPart(line);

export const questionRows = (screen: string) => readRows(dialogPanel(screen).map(withoutSidebar), 2).rows;

/** The last line of a question's panel has its keys. Its first has a tab for each question, if the keys include Tab. */
function readQuestion(panel: string[]): Dialog {
  const keys = panel.at(-1) ?? '';
  const lines = panel.slice(keys.includes('⇆ tab') ? 1 : 0, -1).map(withoutSidebar);
  const { rows, start } = readRows(lines, 2);
  const [first = '', ...rest] = lines.slice(0, start).map((line) => line.trim());
  if (first === 'Review' && !keys.includes('↑↓ select'))
    return { kind: 'question', summary: askToSubmit(rest.join(' ')), choices: [SUBMIT] };
  const summary = [first, ...rest].join(' ').replace(/ \(select all that apply\)$/, '');
  return { kind: 'question', summary, ...choicesIn(rows, /^Type your own answer/) };
}

export function readDialog(screen: string): Dialog | undefined {
  const popUp = readPopUp(screen.trimEnd().split('\n'));
  if (popUp || readInput(screen)) return popUp;
  const panel = dialogPanel(screen);
  const [first = '', title = '', body = ''] = panel.map(leftPart);
  const keys = panel.slice(-2).join(' ');
  if (first === '△ Permission required' && keys.includes('Allow once'))
    return { kind: 'tool', summary: body.startsWith('$ ') ? `bash: ${body.slice(2)}` : title.slice(2) };
  if (/esc dismiss/.test(keys)) return readQuestion(panel);
  return first.startsWith('△ ') ? { kind: 'other', summary: first.slice(2) } : undefined;
}
