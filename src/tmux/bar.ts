/**
 * Shows in a session's status bar whose it is, and how to leave it. Only that session's own options are set. They are
 * made from the user's `status-left`, which keeps its place after the name.
 */
import type { Env } from '../base/env.ts';
import { escapeFormat, type TmuxCommand, tryTmux } from './tmux.ts';

const NAME_OPTION = '@muster-name';
const HINT_OPTION = '@muster-hint';
const HINT_WIDTH = 24;

const mentions = (option: string) => `#{m:*${option}*,#{status-left}}`;

/** tmux's own `[#S] `, whose ten columns are the same for every agent. */
const IS_DEFAULT = '#{m/r:^.##(S|.session_name.). $,#{status-left}}';

/** The commands that put `name` in the bar of `session` (a target), unless the user's own bar already shows it. */
export function nameInBar(session: string, name: string): TmuxCommand[] {
  const label = `[##{${NAME_OPTION}#}] ##{E:${HINT_OPTION}#}`;
  const left = `#{?${mentions(NAME_OPTION)},,${label}}#{?${IS_DEFAULT},,#{status-left}}`;
  const length = `#{e|+:#{status-left-length},${name.length + 3 + HINT_WIDTH}}`;
  return [
    ['set-option', '-t', session, NAME_OPTION, name],
    ['set-option', '-F', '-t', session, 'status-left', left],
    ['set-option', '-F', '-t', session, 'status-left-length', length],
  ];
}

/** Finds the keys, as the user has bound them, that detach a client and that take it to its last session. */
async function findKeys(env: Env, session: string) {
  const { stdout } = await tryTmux(env, [
    ['display-message', '-p', '-t', session, '#{prefix}'],
    ['list-keys', '-T', 'prefix'],
  ]);
  const [prefix = 'None'] = stdout.split('\n');
  function keysFor(command: string): string {
    const key = new RegExp(`-T prefix +\\\\?(\\S+) +${command}$`, 'm').exec(stdout)?.[1];
    // Inside a conditional, a comma or a brace would end the text.
    return key && prefix !== 'None'
      ? `${escapeFormat(`${prefix} ${key}`).replace(/[,}]/g, '#$&')} back `
      : '';
  }
  return { detach: keysFor('detach-client'), last: keysFor('switch-client -l') };
}

/** Makes the bar afresh, since the user's settings may have changed, and adds the keys that lead back. */
export async function refreshBar(env: Env, sessionId: string, name: string): Promise<void> {
  const session = `${sessionId}:`;
  const { detach, last } = await findKeys(env, session);
  const unset = ['status-left', 'status-left-length'].map(
    (option) => `set-option -u -t '${session}' ${option}`,
  );
  await tryTmux(env, [
    ['if-shell', '-F', '-t', session, mentions(NAME_OPTION), unset.join(' ; ')],
    ...nameInBar(session, name),
    // A client that switched here goes back by switching. One that started here goes back by detaching.
    ['set-option', '-t', session, HINT_OPTION, `#{?client_last_session,${last},${detach}}`],
  ]);
}
