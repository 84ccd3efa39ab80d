/**
 * This folder is typed access to the tmux server: sessions, panes and input. Every call goes through this file, which
 * chooses the server and escapes the arguments.
 */

import { type Env, omitEnv, type Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { type Ran, run } from '../base/run.ts';

export type TmuxCommand = readonly string[];

const TIMEOUT_MS = 20_000;

/** Escapes a final `;`, which tmux would take for the end of the command. */
function escapeArgument(argument: string): string {
  return argument.endsWith(';') ? `${argument.slice(0, -1)}\\;` : argument;
}

/** Escapes an argument that tmux expands as a format, such as a start directory. */
export function escapeFormat(text: string): string {
  // tmux leaves any run of # before [ as it is, taking it for a style.
  return text.replace(/#+\[?/g, (hashes) => (hashes.endsWith('[') ? hashes : hashes + hashes));
}

/**
 * Where tmux is run. TMUX is left out, so that calls go to the default server even from inside another one. An
 * agent's variables are left out, so that a server which an agent's own `muster` starts isn't taken for one of that
 * agent's processes.
 */
export function tmuxPlace(env: Env): Place {
  return { cwd: '/', env: omitEnv(env, (name) => /^(TMUX|TMUX_PANE|MUSTER_.*)$/.test(name)) };
}

export function tmuxArguments(commands: readonly TmuxCommand[]): string[] {
  // Without -u, in a locale that isn't UTF-8, tmux would print _ for tabs and non-ASCII text.
  return ['-u', ...commands.flatMap((command) => [';', ...command.map(escapeArgument)]).slice(1)];
}

/** Runs the commands in one call. tmux stops at the first that fails. */
export async function tryTmux(env: Env, commands: readonly TmuxCommand[], input?: string): Promise<Ran> {
  const ran = await run(tmuxPlace(env), 'tmux', tmuxArguments(commands), { input, timeoutMs: TIMEOUT_MS });
  if (ran.timedOut) {
    throw new MusterError('timeout', `The tmux server gave no answer in ${TIMEOUT_MS / 1000} s.`, {
      hint: 'check that it is not suspended: tmux ls',
    });
  }
  return ran;
}

export function tmuxFailure(commands: readonly TmuxCommand[], ran: Ran): MusterError {
  return new MusterError('failed', `tmux ${commands[0]?.[0]} failed.`, { output: ran.stderr });
}

export async function tmux(env: Env, commands: readonly TmuxCommand[], input?: string): Promise<string> {
  const ran = await tryTmux(env, commands, input);
  if (ran.code !== 0) throw tmuxFailure(commands, ran);
  return ran.stdout;
}

export function isServerGone({ stderr }: Ran): boolean {
  return /no server running|No such file or directory|Connection refused|server exited|lost server/.test(
    stderr,
  );
}
