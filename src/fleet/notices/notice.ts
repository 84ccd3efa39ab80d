/** What a notice is, and how it reads as one line. */
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { UNSAFE_CHARACTERS } from '../../base/text/unsafe-characters.ts';
import type { Agent } from '../../state/record.ts';

export type Notice = {
  /** The `notify` command gets this as MUSTER_EVENT. */
  event: string;
  /** The checkout that it is about, whose config says how to send it, unless `configFile` does. */
  checkout: string;
  configFile?: string | undefined;
  /** The agents that it is about, if any. */
  agents?: readonly Agent[] | undefined;
  headline: string;
  details: readonly string[];
};

const LINE_LENGTH = 500;
const MOST_DETAILS = 10;

/** Makes any text one printable line of at most `most` characters. */
export function plainLine(text: string, most = LINE_LENGTH): string {
  const start = stripVTControlCharacters(text.trimStart().slice(0, most * 10));
  const line = start.replace(/\s+/g, ' ').replace(UNSAFE_CHARACTERS, '').trim().toWellFormed();
  const characters = [...line];
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : line;
}

/** The notice's text, safe to show and of a bounded size, whoever wrote it. */
export function textOf({ checkout, headline, details }: Notice) {
  return {
    repository: plainLine(path.basename(checkout)),
    headline: plainLine(headline),
    details: details.slice(0, MOST_DETAILS).map((line) => plainLine(line)),
  };
}

export function inOneLine(notice: Notice): string {
  const { headline, repository, details } = textOf(notice);
  return [headline, repository, ...details].join(' | ');
}
