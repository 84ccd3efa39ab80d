/** Hands the terminal to a program of the user's choice: their editor, their pager or their shell. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import os from 'node:os';
import { invocationAt, type Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';

/** The exit code with which a shell says that it found no such command. */
export const NOT_FOUND = 127;

/** Runs `action` while Ctrl+C and Ctrl+\ belong to another program. They reach muster too, which must not leave. */
async function ignoringKeys<T>(action: () => Promise<T>): Promise<T> {
  const listeners = process.listeners('SIGINT');
  const ignore = () => {};
  process.on('SIGINT', ignore).on('SIGQUIT', ignore);
  for (const listener of listeners) process.off('SIGINT', listener);
  try {
    return await action();
  } finally {
    for (const listener of listeners) process.on('SIGINT', listener);
    process.off('SIGINT', ignore).off('SIGQUIT', ignore);
  }
}

/** Runs a program until it ends, and returns its exit code. `input` takes the place of the keyboard as its stdin. */
export function handOver(
  place: Place,
  file: string,
  args: readonly string[],
  input?: string,
): Promise<number> {
  return ignoringKeys(async () => {
    const { argv, cwd, env } = invocationAt(place, [file, ...args], { sharesTerminal: true });
    const child = spawn(argv[0], argv.slice(1), {
      cwd,
      env,
      stdio: [input === undefined ? 'inherit' : 'pipe', 'inherit', 'inherit'],
    });
    // A pager that is quit early doesn't read the rest.
    child.stdin?.on('error', () => {}).end(input);
    await once(child, 'exit').catch((cause) => {
      throw new MusterError('failed', `Can't run ${file} in ${place.cwd}.`, { output: cause.message, cause });
    });
    return child.exitCode ?? 128 + os.constants.signals[child.signalCode ?? 'SIGTERM'];
  });
}

/** Runs a setting such as `code --wait` as git does: the shell reads the setting, and `args` reach it as plain words. */
export function handOverToSetting(place: Place, setting: string, args: readonly string[], input?: string) {
  const script = args.length > 0 ? `${setting} "$@"` : setting;
  return handOver(place, '/bin/sh', ['-c', script, 'sh', ...args], input);
}
