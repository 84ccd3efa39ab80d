/**
 * Parses Gemini CLI's screen. Its own lines start in the first two columns, and whatever a model or tool says is
 * indented further or boxed, so their output can't imitate the patterns below.
 */

export type Input = {
  /** What is typed and not yet sent. */
  draft: string;
  shellMode: boolean;
  working: boolean;
  queued: boolean;
  /** The first line of the last thing in the conversation that wasn't a notice. */
  lastEntry: string;
  /** The banner or the notice of a restart is in view, and no conversation below it. */
  isBlank: boolean;
};

/** The lines of a dialog, without its frame. The top may have scrolled away. */
export type Box = string[];

const PROMPT = /^ ([>*!])(?: |$)/;
const RULE = /^─{20,}$/;
const PLACEHOLDER = /^ {2}(Type your (message|shell command)|Press '(i|Esc)' for)/;
const FOOTER = /^[▀─]{20,}$|^ \S/;
const FRESH_START = / Gemini CLI v\d|^ Gemini CLI is restarting/;
const BOTTOM = /^ ?╰─+╯$/;

const linesOf = (screen: string) => screen.split('\n').map((line) => line.trimEnd());

export function readInput(screen: string): Input | undefined {
  const lines = linesOf(screen);
  const at = lines.findLastIndex((line) => PROMPT.test(line));
  const [line = '', ...below] = lines.slice(at);
  if (at < 0 || below.some((each) => /^ ?[│╰]/.test(each))) return undefined;
  const isEmpty = PLACEHOLDER.test(line.slice(3));
  // A message that has been sent looks like the input box, but has no horizontal rule above it.
  const rule = lines.findIndex((each, n) => n < at && n >= at - 6 && RULE.test(each));
  if (rule < 0 && !isEmpty) return undefined;

  const end = below.findIndex((each) => FOOTER.test(each));
  const typed = [line, ...below.slice(0, end < 0 ? undefined : end)].map((each) => each.slice(3));
  const above = lines.slice(0, rule < 0 ? at : rule);
  const entry = above.findLastIndex((each) => /^(✦ |✕ |ℹ Request cancelled| > |╰)/.test(each));
  const status = above.slice(entry + 1);
  return {
    draft: isEmpty ? '' : typed.join('\n').trim(),
    shellMode: line[1] === '!',
    working: status.some((each) => /^ ?[\u2800-\u28ff] /.test(each)),
    queued: status.some((each) => each.startsWith('  Queued (press ')),
    isBlank: above.findLastIndex((each) => FRESH_START.test(each)) > entry,
    lastEntry: above[entry] ?? '',
  };
}

/** Reads the dialog on the screen. A dialog replaces the input box, so call this only when `readInput` finds none. */
export function readBox(screen: string): Box | undefined {
  const lines = linesOf(screen).filter(Boolean);
  const bottom = lines.findLastIndex((line) => BOTTOM.test(line));
  if (bottom < 0 || lines.length - bottom > 4) return undefined;
  const top = lines.findLastIndex((line, n) => n < bottom && !/^ ?│/.test(line));
  return lines.slice(top + 1, bottom).map((line) => line.replace(/^ ?│ ?| *│$/g, ''));
}

/** The digit that picks the option, which works wherever the cursor is. */
export function optionKey(box: Box, label: string): string | undefined {
  const options = box.map((line) => /^[● ] (\d)\. +(.*)/.exec(line));
  return options.findLast((option) => option?.[2]?.startsWith(label))?.[1];
}

export type ToolRequest = {
  tool: string;
  /** The heading on the screen, which ends in … if it was too long. */
  heading: string;
  /** The request's number among several, such as "2 of 3". */
  position: string;
  /** The lines of the command or change that are in view. */
  shown: string[];
  isCut: boolean;
  question: string;
};

export function readToolRequest(box: Box): ToolRequest | undefined {
  if (!optionKey(box, 'Allow once')) return undefined;
  const [, tool = '', rest = ''] = /^\? (\S+) *(.*)/.exec(box[0] ?? '') ?? [];
  const [, heading = rest, position = ''] = /^(.*?(?:…| {2})) *(\d+ of \d+)$/.exec(rest) ?? [];
  const inner = box.filter((line) => line.startsWith('│')).map((line) => line.replace(/^│ ?| *│$/g, ''));
  const shown = inner.filter((line) => !/^\.\.\. .*hidden.* \.\.\.$/.test(line));
  return {
    tool,
    heading: heading.trim(),
    position,
    shown,
    isCut: shown.length < inner.length,
    question: box.findLast((line) => /^(Allow execution|Apply this|Do you want|To run) /.test(line)) ?? '',
  };
}
