import { once } from 'node:events';
import { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAwake } from './awake.ts';
import type { Place } from './env.ts';
import { endProcesses, withDescendants } from './processes.ts';

export type CommandOutcome = {
  exitCode: number | null;
  /** The signal that ended it, unless muster sent that. */
  signal: NodeJS.Signals | null;
  timedOut: boolean;
  output: string;
  durationMs: number;
};

type Limits = {
  /** Time that muster spends suspended, or the machine asleep, doesn't count. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** Leave what it started running, if it ends by itself. */
  sparesChildren?: boolean;
};

const KEPT_BYTES = 256 * 1024;
const PIPE_GRACE_MS = 500;

/**
 * Runs a user's shell command, and keeps the end of what it prints however much that is. When it ends, so
 * does whatever it left in its process group.
 */
export async function runCommandLine(
  place: Place,
  command: string,
  { timeoutMs, signal = new AbortController().signal, sparesChildren }: Limits,
): Promise<CommandOutcome> {
  signal.throwIfAborted();
  const { execa } = await import('execa');
  const begun = performance.now();
  // One pipe for both streams keeps their lines in order.
  const child = execa('/bin/sh', ['-c', 'exec /bin/sh -c "$1" 2>&1', 'sh', command], {
    cwd: place.cwd,
    env: place.env,
    extendEnv: false,
    reject: false,
    buffer: false,
    detached: true,
    stdin: 'ignore',
    stderr: 'ignore',
  });
  let chunks: Buffer[] = [];
  let [size, total] = [0, 0];
  const tail = () => Buffer.concat(chunks).subarray(-KEPT_BYTES);
  child.stdout.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    size += chunk.length;
    total += chunk.length;
    if (size > 2 * KEPT_BYTES) [chunks, size] = [[tail()], KEPT_BYTES];
  });

  const deadline = new AbortController();
  const cancelDeadline = afterAwake(timeoutMs, () => deadline.abort());
  const hasExited = await once(child, 'exit', { signal: AbortSignal.any([signal, deadline.signal]) }).then(
    () => true,
    () => false,
  );
  cancelDeadline();
  const durationMs = Math.round(performance.now() - begun);
  const timedOut = !hasExited && deadline.signal.aborted;
  if (!(hasExited && sparesChildren))
    await endProcesses((table) => withDescendants(table, ({ group }) => group === child.pid));
  // What is left running may hold the pipe open. It is still read, or that would die at its next write.
  await Promise.race([child, sleep(PIPE_GRACE_MS, undefined, { ref: false })]);
  if (child.stdout instanceof Socket) child.stdout.unref();
  signal.throwIfAborted();
  const cut = total > KEPT_BYTES ? `[the first ${total - KEPT_BYTES} bytes were not kept]\n` : '';
  return {
    exitCode: hasExited ? child.exitCode : null,
    signal: hasExited ? child.signalCode : null,
    timedOut,
    output: cut + tail().toString(),
    durationMs,
  };
}
