/** Running programs without a shell. A shell command of the user's goes through fleet/workspace/user-command.ts. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import { afterAwake } from './awake.ts';
import { invocationAt, type Place } from './env.ts';
import { errorCode, MusterError } from './error.ts';
import { endProcesses, withDescendants } from './processes.ts';

export type RunOptions = {
  input?: string | undefined;
  /** Open files to read and write in place of `input` and the result's `stdout`, for data that isn't text. */
  stdin?: number;
  stdout?: number;
  /** After this long the process and its descendants are ended. */
  timeoutMs?: number | undefined;
  /** Aborting this ends the process and its descendants, as the time limit does. */
  signal?: AbortSignal | undefined;
  /** Once the process has printed more than this, it is ended, and the rest of its output is dropped. */
  maxBytes?: number | undefined;
};

export type Ran = {
  /** The exit code. It is 1 if muster ended the process, and 128 plus the signal's number if another signal did. */
  code: number;
  stdout: string;
  stderr: string;
  /** The process was ended by `timeoutMs` or by `signal`. */
  timedOut: boolean;
  /** The process printed more than `maxBytes`, so its output is incomplete. */
  overflowed: boolean;
};

const PIPE_GRACE_MS = 1000;

function startFailure(place: Place, file: string, cause: Error): MusterError {
  return errorCode(cause) === 'ENOENT' && fs.existsSync(place.cwd)
    ? new MusterError('failed', `${file} is not installed, or not on PATH.`, {
        hint: `install ${file}`,
        cause,
      })
    : new MusterError('failed', `Can't run ${file} in ${place.cwd}.`, { output: cause.message, cause });
}

export function sandboxTimeout(program: string, limitMs: number): MusterError {
  return new MusterError('timeout', `${program} didn't finish in the sandbox within ${limitMs / 1000} s.`, {
    hint: 'look for a filter or a setting that makes it hang, in muster shell',
  });
}

/**
 * Runs git, tmux or the like, without a shell. It throws if it can't start, or outlasts the place's `limitMs`. This is
 * the hot path, and execa would add a fifth to every command's start-up and double the cost of each call.
 */
export async function run(
  place: Place,
  file: string,
  args: readonly string[],
  { input, timeoutMs, signal, maxBytes = Number.POSITIVE_INFINITY, ...files }: RunOptions = {},
): Promise<Ran> {
  const { argv, cwd, env } = invocationAt(place, [file, ...args]);
  const child = spawn(argv[0], argv.slice(1), {
    cwd,
    env,
    stdio: [files.stdin ?? (input === undefined ? 'ignore' : 'pipe'), files.stdout ?? 'pipe', 'pipe'],
  });
  // The process may exit without reading its input.
  child.stdin?.on('error', () => {}).end(input);

  let ending: Promise<unknown> | undefined;
  const end = () => {
    ending ??= endProcesses((table) => withDescendants(table, ({ pid }) => pid === child.pid));
  };
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  let bytes = 0;
  const collectInto = (chunks: Buffer[]) => (chunk: Buffer) => {
    if (bytes > maxBytes) return;
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > maxBytes) end();
  };
  child.stdout?.on('data', collectInto(stdout));
  child.stderr?.on('data', collectInto(stderr));

  const limitMs = timeoutMs === undefined && place.confine ? place.limitMs : undefined;
  const deadlineMs = timeoutMs ?? limitMs;
  const cancelDeadline = deadlineMs === undefined ? undefined : afterAwake(deadlineMs, end);
  let timer: NodeJS.Timeout | undefined;
  signal?.addEventListener('abort', end);
  child.once('exit', () => {
    signal?.removeEventListener('abort', end);
    cancelDeadline?.();
    // A hook can leave a background process that holds the pipes open.
    const closePipes = () => [child.stdout, child.stderr].map((pipe) => pipe?.destroy());
    timer = setTimeout(() => setImmediate(closePipes), PIPE_GRACE_MS);
  });
  await once(child, 'close')
    .catch((error) => Promise.reject(startFailure(place, file, error)))
    .finally(() => {
      cancelDeadline?.();
      clearTimeout(timer);
    });
  await ending;

  if (child.signalCode === 'SIGINT') throw new MusterError('interrupted', 'Interrupted.');
  const overflowed = bytes > maxBytes;
  if (limitMs !== undefined && ending && !overflowed && !signal?.aborted) throw sandboxTimeout(file, limitMs);
  return {
    code: child.exitCode ?? (child.signalCode && !ending ? 128 + os.constants.signals[child.signalCode] : 1),
    stdout: Buffer.concat(stdout).toString(),
    stderr: Buffer.concat(stderr).toString(),
    timedOut: ending !== undefined && !overflowed,
    overflowed,
  };
}

/** Hands the terminal to a program until it ends. */
export async function runAttached(place: Place, file: string, args: readonly string[]): Promise<number> {
  const { execa } = await import('execa');
  const { argv, cwd, env } = invocationAt(place, [file, ...args]);
  const result = await execa(argv[0], argv.slice(1), {
    cwd,
    env,
    extendEnv: false,
    reject: false,
    stdio: 'inherit',
  });
  return result.exitCode ?? 1;
}

/** Starts a program that outlives this process and its terminal. Returns its pid, if it could be started. */
export function runDetached(
  place: Place,
  file: string,
  args: readonly string[],
  onError: (error: Error) => void,
  stderr: number | 'ignore' = 'ignore',
): number | undefined {
  const child = spawn(file, args, { ...place, detached: true, stdio: ['ignore', 'ignore', stderr] });
  child.on('error', onError).unref();
  return child.pid;
}
