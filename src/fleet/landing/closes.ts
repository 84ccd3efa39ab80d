/** Makes the commit or pull request of an agent that was started on an issue close that issue. */
import type { Agent } from '../../state/record.ts';

/** The words with which GitHub closes an issue. */
const CLOSING = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +((?:[\w.-]+\/[\w.-]+)?#\d+)/gi;
const TRAILER = /^[\w-]+: |^\s/;

export const lacksClosing = ({ closes }: Agent, text: string) =>
  closes !== undefined && ![...text.matchAll(CLOSING)].some(([, issue]) => issue === closes);

/** git sees trailers such as `Signed-off-by` only in the last paragraph, so the line goes above them. */
export function withClosing(agent: Agent, message: string): string {
  if (!lacksClosing(agent, message)) return message;
  const paragraphs = message.trimEnd().split('\n\n');
  const hasTrailers =
    paragraphs.length > 1 &&
    paragraphs
      .at(-1)
      ?.split('\n')
      .every((line) => TRAILER.test(line));
  paragraphs.splice(hasTrailers ? -1 : paragraphs.length, 0, `Closes ${agent.closes}`);
  return `${paragraphs.join('\n\n').trimStart()}\n`;
}
