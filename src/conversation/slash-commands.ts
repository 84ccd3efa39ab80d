/** Recognises a slash command. Only the chat runs one, but the web page must keep it from reaching the model too. */
import fs from 'node:fs';
import { nearest } from '../base/text/words.ts';
import { KEY_NAMES } from '../coder/base/keys.ts';

// biome-ignore format: The names are grouped as /help lists them.
const NAMES = [
  'help', 'clear',
  'new', 'resume', 'sessions', 'session', 'rename', 'close', 'delete',
  'undo', 'rewind', 'retry', 'compact', 'export',
  'model', 'models', 'provider', 'profile', 'agent', 'mode', 'autonomy', 'key',
  'requests', 'worker', 'exit',
] as const;

export type CommandName = (typeof NAMES)[number];

const HEAD = /^\s*\/(\s*key|[a-z][\w-]*|(?=\s*$))(?:\s+|$)/i;

/** Other programs' names for these commands. Typing one brings a suggestion, and does not run the command. */
const SYNONYMS = new Map(
  Object.entries({ quit: 'exit', q: 'exit', login: 'key', apikey: 'key', plan: 'mode' }),
);

/** Gives undefined for a message, which may start with a path such as /etc/hosts or /tmp. */
export function parseCommand(text: string) {
  const [head, word] = HEAD.exec(text) ?? [];
  if (head === undefined || word === undefined) return undefined;
  const name = word.trim().toLowerCase() || 'help';
  const known = NAMES.find((each) => each === name);
  if (!known && fs.existsSync(`/${word}`)) return undefined;
  const meant = known ?? SYNONYMS.get(name) ?? nearest(name, NAMES);
  const argument = text.slice(head.length);
  const words = argument.trim().split(/\s+/, 3);
  // A key after a mistyped command such as /kye is just as secret, so the line is masked unless it reads as
  // prose.
  const mayHoldKey = name === meant || words.length < 3 || KEY_NAMES.some((each) => each === words[0]);
  const isSecret = meant === 'key' && mayHoldKey;
  return { head, name, isKnown: known !== undefined, meant, argument, isSecret };
}
