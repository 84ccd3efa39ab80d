/**
 * The one function through which muster runs a shell command of the user's: a setup, a teardown, a check, a reviewer or
 * `notify`. What runs in a tmux window goes through agents/launcher.sh instead. test/project/user-commands.test.ts
 * holds the rest of the code to this.
 */
import { once } from 'node:events';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAwake } from '../../base/awake.ts';
import { invocationAt, type Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { endProcesses, withDescendants } from '../../base/processes.ts';

export type CommandOutcome = {
  /** Null if the command was ended by a signal, timed out or could not be started. */
  exitCode: number | null;
  /** The signal that ended the command, unless muster sent that signal. */
  signal: NodeJS.Signals | null;
  timedOut: boolean;
  /** The end of what the command printed, on stdout and stderr together unless `separatesErrors` was set. */
  output: string;
  /** The end of stderr, if `separatesErrors` was set. */
  errors?: string;
  durationMs: number;
};

export type CommandOptions = {
  /** Time that muster spends suspended, or the machine asleep, doesn't count. */
  timeoutMs: number;
  /** Aborting this ends the command and its children, and `runUserCommand` then throws. */
  signal?: AbortSignal | undefined;
  /** When the command exits by itself, the processes that it started are left running instead of being ended. */
  leavesChildren?: boolean;
  /** The command stays in muster's process group, so it can use /dev/tty, and Ctrl+C reaches it directly. */
  sharesTerminal?: boolean;
  /** The command's standard input, which is otherwise empty. The command need not read it. */
  input?: string;
  /** Keeps stderr out of `output`, for a command whose output is to be parsed. */
  separatesErrors?: boolean;
};

const KEPT_BYTES = 256 * 1024;
const PIPE_GRACE_MS = 500;

/** Reads a stream of any length in bounded memory. Returns a function that gives the end of it so far. */
function keepTail(stream: Readable): () => string {
  let chunks: Buffer[] = [];
  let heldBytes = 0;
  let totalBytes = 0;
  const tail = () => Buffer.concat(chunks).subarray(-KEPT_BYTES);
  stream.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    heldBytes += chunk.length;
    totalBytes += chunk.length;
    if (heldBytes <= 2 * KEPT_BYTES) return;
    chunks = [tail()];
    heldBytes = KEPT_BYTES;
  });
  return () => {
    const note =
      totalBytes > KEPT_BYTES ? `[the first ${totalBytes - KEPT_BYTES} bytes were not kept]\n` : '';
    return note + tail().toString();
  };
}

/** Runs `command` with /bin/sh. A command that fails is reported in the outcome, not thrown. */
export async function runUserCommand(
  place: Place,
  command: string,
  options: CommandOptions,
): Promise<CommandOutcome> {
  const { timeoutMs, leavesChildren, sharesTerminal, input, separatesErrors } = options;
  const signal = options.signal ?? new AbortController().signal;
  signal.throwIfAborted();
  const { execa } = await import('execa');
  const begun = performance.now();
  // One pipe for both streams keeps their lines in order.
  const args = separatesErrors ? ['-c', command] : ['-c', 'exec /bin/sh -c "$1" 2>&1', 'sh', command];
  // A sandboxed command never gets the user's terminal.
  const { argv, cwd, env } = invocationAt(place, ['/bin/sh', ...args], { leavesChildren });
  const child = execa(argv[0], argv.slice(1), {
    cwd,
    env,
    extendEnv: false,
    reject: false,
    buffer: false,
    cleanup: false,
    detached: !sharesTerminal || place.confine !== undefined,
    ...(input === undefined ? { stdin: 'ignore' } : { input }),
    // bubblewrap says on stderr why it can't start.
    stderr: separatesErrors || place.confine ? 'pipe' : 'ignore',
  });
  const readOutput = keepTail(child.stdout);
  const readErrors = child.stderr && keepTail(child.stderr);

  const deadline = new AbortController();
  const cancelDeadline = afterAwake(timeoutMs, () => deadline.abort());
  const hasExited = await once(child, 'exit', { signal: AbortSignal.any([signal, deadline.signal]) }).then(
    () => true,
    () => false,
  );
  cancelDeadline();
  const durationMs = Math.round(performance.now() - begun);
  if (!(hasExited && leavesChildren))
    await endProcesses((table) =>
      withDescendants(table, ({ pid, group }) => pid === child.pid || group === child.pid),
    );
  // A child that is left running may hold the pipe open. muster goes on reading the pipe without waiting for it,
  // because closing the pipe would kill that child at its next write.
  await Promise.race([child, sleep(PIPE_GRACE_MS, undefined, { ref: false })]);
  for (const pipe of [child.stdout, child.stderr]) if (pipe instanceof Socket) pipe.unref();

  signal.throwIfAborted();
  if (sharesTerminal && child.signalCode === 'SIGINT') throw new MusterError('interrupted', 'Interrupted.');
  const errors = readErrors?.() ?? '';
  return {
    exitCode: hasExited ? child.exitCode : null,
    signal: hasExited ? child.signalCode : null,
    timedOut: !hasExited && deadline.signal.aborted,
    output: readOutput() + (separatesErrors ? '' : errors),
    ...(separatesErrors && { errors }),
    durationMs,
  };
}
