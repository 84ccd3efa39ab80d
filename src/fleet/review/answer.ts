/** Finds the choice in what a reviewer wrote. Any form is accepted that has only one meaning. */
import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { parseJson } from '../../base/files.ts';
import { listed } from '../../base/text/words.ts';

/** `choice` is an attempt's letter, or null if the reviewer holds that none is right. */
export const answerSchema = z.object({ choice: z.string().nullable(), reason: z.string() });

export type Answer = z.infer<typeof answerSchema>;

/** One place in a reply that states a choice. `source` is the text of that place. */
type Statement = { source: string; choice: string; reason: string };

const LONGEST_REASON = 600;

/** Each possible object costs a scan of the rest of the reply, so only this many, from the end, are tried. */
const MOST_OBJECTS = 200;

const CHOICE = /^(?:attempt[ _-]?)?([a-z])$|^(?:none|neither)(?: of them)?(?: is (?:right|correct))?$/i;
const CHOICE_LINE = /^[ \t#*_]*(?:final )?(?:choice|answer)[ *_]*:(.+)$/gim;
const REASON_LINE = /^[ \t#*_]*reason[ *_]*:[ *_]*(.+)$/im;

/** Gives the text from the brace at `start` to the brace that closes it, or nothing if none does. */
function objectAt(text: string, start: number): string {
  let depth = 0;
  let isInString = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"') isInString = !isInString;
    else if (isInString) at += Number(character === '\\');
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) return text.slice(start, at + 1);
  }
  return '';
}

function statementsInJson(reply: string): Statement[] {
  return [...reply.matchAll(/\{\s*"/g)].slice(-MOST_OBJECTS).flatMap(({ index }) => {
    const source = objectAt(reply, index);
    // Models often break a line inside a string, which JSON doesn't allow.
    const object = parseJson(z.record(z.string(), z.unknown()), source.replace(/\s/g, ' ')) ?? {};
    const fields = new Map(Object.entries(object).map(([key, value]) => [key.toLowerCase(), value]));
    const choice = fields.get('choice');
    const reason = fields.get('reason');
    if (choice === undefined) return [];
    return {
      source,
      choice: typeof choice === 'string' ? choice : JSON.stringify(choice),
      reason: typeof reason === 'string' ? reason : '',
    };
  });
}

function statementsInLines(reply: string): Statement[] {
  const reason = REASON_LINE.exec(reply)?.[1] ?? '';
  return [...reply.matchAll(CHOICE_LINE)].map(([source, choice = '']) => ({ source, choice, reason }));
}

/** Gives a capital letter, null for "none", or undefined if the words are neither. */
function readChoice(words: string): string | null | undefined {
  const match = CHOICE.exec(words.replace(/[*`"'.()]/g, '').trim());
  return match ? (match[1]?.toUpperCase() ?? null) : undefined;
}

/** Makes a reason one short line with no control characters, since it ends up in messages of every front end. */
function tidy(reason: string): string {
  const line = stripVTControlCharacters(reason)
    .replace(/[\s\p{Cc}\p{Cf}]+/gu, ' ')
    .trim();
  return line.length > LONGEST_REASON ? `${line.slice(0, LONGEST_REASON)}…` : line;
}

/** Reduces text to its words and colons, so that a quotation is known however it was spaced, marked or escaped. */
const wordsOf = (text: string) =>
  ` ${text
    .toLowerCase()
    .match(/[\p{L}\p{N}]+|:/gu)
    ?.join(' ')} `;

/**
 * Reads the reply to a `request` about the attempts with these `letters`. A statement that the request already holds,
 * as a diff may, is a quotation and not an answer. Throws unless what is left has exactly one meaning.
 */
export function readAnswer(reply: string, letters: readonly string[], request: string): Answer {
  const text = stripVTControlCharacters(reply).trim();
  const quotable = wordsOf(request);
  const inJson = statementsInJson(text);
  // Prose may well have a line such as "Answer: see below", so a line counts only if it names a choice.
  const inLines = statementsInLines(text).filter(({ choice }) => readChoice(choice) !== undefined);
  const statements = [...inLines, ...inJson].filter(({ source }) => !quotable.includes(wordsOf(source)));
  if (readChoice(text) !== undefined) statements.push({ source: text, choice: text, reason: '' });

  const refuse = (fault: string) =>
    new MusterError('failed', `Its reply ${fault}.`, { output: tidy(text.slice(-LONGEST_REASON)) });
  const choices = new Set(statements.map(({ choice }) => readChoice(choice)));
  const [choice] = choices;
  if (choices.size === 0) throw refuse(text === '' ? 'was empty' : 'held no choice');
  if (choices.size > 1) throw refuse('held more than one choice');
  if (choice === undefined || (choice !== null && !letters.includes(choice)))
    throw refuse(`chose something other than ${listed([...letters, 'none'], undefined, 'or')}`);
  return { choice, reason: tidy(statements.findLast(({ reason }) => reason !== '')?.reason ?? '') };
}
