/** The message that needs no model: a subject from the task's first sentence, and the task as the body. */
import { stripVTControlCharacters } from 'node:util';
import type { Env } from '../../base/env.ts';
import { withoutSourceNote } from '../../plans/source-note.ts';
import { wholePrompt } from '../../state/long-prompts.ts';
import type { Agent } from '../../state/record.ts';
import { fitText } from '../adviser/fit.ts';
import type { Context } from '../context.ts';
import { closedBy, ISSUE, withClosing } from './closes.ts';
import { withoutSecrets } from './secrets.ts';
import { splitTask } from './subject.ts';

const BODY_WIDTH = 72;
const MOST_BODY_CHARACTERS = 8000;

/** Gives text plain line ends, and takes out what would act on the terminal of someone who reads the log. */
export const printable = (text: string) =>
  // Node would take the words between a colour and a bell for part of one sequence.
  stripVTControlCharacters(text.replaceAll('\x07', ''))
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]|\ufeff/gu, '')
    .split('\n')
    .map((line) => line.trimEnd())
    .join('\n')
    .trim();

/** An issue, or any word with a `#` first, stays with the word before: `Closes #17` is whole, and no line is a comment. */
const BREAK = new RegExp(` +(?![ #]|${ISSUE.source})`, 'i');

function wrapLine(line: string): string[] {
  const bullet = /^ {0,3}(?:[-*+]|\d+[.)]) +/.exec(line)?.[0] ?? '';
  if (line.length <= BODY_WIDTH || (!bullet && /^[\s#|>]/.test(line))) return [line];
  const [first, ...words] = line.slice(bullet.length).split(BREAK);
  const wrapped: string[] = [];
  let current = bullet + first;
  for (const word of words) {
    const hasRoom = current.length + 1 + word.length <= BODY_WIDTH;
    if (!hasRoom) wrapped.push(current);
    current = hasRoom ? `${current} ${word}` : ' '.repeat(bullet.length) + word;
  }
  return [...wrapped, current];
}

/** Wraps prose. Code, tables, quotations and headings stay as they are. */
function wrap(text: string): string {
  let isCode = false;
  const lines = text.split('\n').flatMap((line) => {
    if (/^\s*(```|~~~)/.test(line)) isCode = !isCode;
    return isCode ? line : wrapLine(line);
  });
  return lines.join('\n');
}

/** `fallback` is the subject for a task that has no words. */
export function messageFromTask(task: string, fallback: string): string {
  const { subject, rest } = splitTask(task);
  const body = wrap(fitText(rest.replace(/^\n+/, ''), MOST_BODY_CHARACTERS));
  return withClosing(closedBy(task), `${subject || fallback}\n\n${body}`.trimEnd());
}

/** A task as the repository's history may hold it. */
export const taskForHistory = (prompt: string, env: Env) =>
  withoutSecrets(withoutSourceNote(printable(prompt)), env);

export const taskOf = (ctx: Context, agent: Agent) => taskForHistory(wholePrompt(ctx, agent), ctx.env);

export const defaultMessage = (ctx: Context, agent: Agent) =>
  messageFromTask(taskOf(ctx, agent), `Work of ${agent.name}`);
