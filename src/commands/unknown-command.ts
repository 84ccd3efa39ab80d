/** Works out which command was meant by a word that names none. */
import { listed, nearest } from '../base/text/words.ts';
import { COMMANDS } from './registry.ts';

/** What each command is called in other tools, or in plain speech. A word may be listed for several. */
const ALSO_CALLED: Record<string, string> = {
  prompt: 'new add create start spawn launch',
  send: 'message msg tell say',
  approve: 'yes accept allow ok',
  deny: 'no reject refuse decline',
  answer: 'reply respond choose select',
  attach: 'switch enter go goto connect',
  ls: 'list ps agents show',
  'ls -w': 'watch top dashboard cockpit ui tui',
  logs: 'log output tail',
  diff: 'review changes show',
  compare: 'review rank test check',
  path: 'cd where pwd',
  run: 'exec',
  sync: 'rebase pull update',
  checkpoint: 'land merge commit apply',
  pick: 'land merge best choose select',
  pr: 'push publish',
  stop: 'restart pause suspend halt cancel abort',
  resume: 'restart continue unpause',
  prune: 'clean cleanup gc',
  undo: 'revert restore rollback',
  doctor: 'fix repair',
  kill: 'rm remove delete del destroy drop discard close',
  init: 'setup config configure',
  key: 'login auth',
};

const meaningsOf = (word: string) =>
  Object.keys(ALSO_CALLED).filter((command) => ALSO_CALLED[command]?.split(' ').includes(word));

/** `reset` kills every agent of every repository, so it is never a guess. Nor is `kill`, for a word such as `fill`. */
const isSafeGuess = (name: string, typed: string) =>
  name !== 'reset' && (name !== 'kill' || typed[0] === 'k');

export function hintForUnknownCommand(word: string): string {
  const typed = word.toLowerCase();
  const meant = meaningsOf(typed);
  const names = COMMANDS.map(({ name }) => name).filter((name) => isSafeGuess(name, typed));
  const guesses = meant.length > 0 ? meant : [nearest(typed, names) ?? []].flat();
  return guesses.length > 0 ? `did you mean ${listed(guesses, undefined, 'or')}?` : 'see: muster --help';
}
