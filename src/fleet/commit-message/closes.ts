/** Makes a commit or a pull request close the issues that its task was about. */
import type { Agent } from '../../state/record.ts';

/** The ways to name an issue: `#12`, `acme/shop#12`, `GH-12`, and its address. */
export const ISSUE = /(?:(?:[\w.-]{1,100}\/[\w.-]{1,100})?#|GH-|https?:\/\/[\w./:-]{1,200}\/issues\/)\d+/;
/** The words with which GitHub closes an issue. */
const CLOSING = new RegExp(`\\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(${ISSUE.source})`, 'gi');
const TRAILER = /^[\w-]+: |^\s/;

/** The issues that a text closes, such as `#12`. */
export const closedBy = (text: string) => [
  ...new Set([...text.matchAll(CLOSING)].map(([, issue = '']) => issue)),
];

/** Makes a text only mention the issues that it would close. */
export const withoutClosing = (text: string) => text.replace(CLOSING, 'Refs $1');

/** The issue that an agent was started on, if there is one. */
export const issuesOf = ({ closes }: Agent) => (closes === undefined ? [] : [closes]);

export function leftOpen(issues: readonly string[], text: string): string[] {
  const closed = new Set(closedBy(text));
  return issues.filter((issue) => !closed.has(issue));
}

/** git sees trailers such as `Signed-off-by` only in the last paragraph, so the lines go above them. */
export function withClosing(issues: readonly string[], message: string): string {
  const lines = leftOpen(issues, message).map((issue) => `Closes ${issue}`);
  if (lines.length === 0) return message;
  const paragraphs = message.trimEnd().split('\n\n');
  const hasTrailers =
    paragraphs.length > 1 &&
    paragraphs
      .at(-1)
      ?.split('\n')
      .every((line) => TRAILER.test(line));
  paragraphs.splice(hasTrailers ? -1 : paragraphs.length, 0, lines.join('\n'));
  return `${paragraphs.join('\n\n').trimStart()}\n`;
}
