import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { afterAwake } from './awake.ts';
import type { Place } from './env.ts';
import { errorCode, MusterError } from './error.ts';
import { endProcesses, withDescendants } from './processes.ts';

export type RunOptions = {
  input?: string | undefined;
  /** After this long the process and its descendants are ended. */
  timeoutMs?: number | undefined;
  /** Ends them sooner. */
  signal?: AbortSignal | undefined;
};

export type Ran = { code: number; stdout: string; stderr: string; timedOut: boolean };

const PIPE_GRACE_MS = 1000;

function startFailure(place: Place, file: string, cause: Error): MusterError {
  return errorCode(cause) === 'ENOENT' && fs.existsSync(place.cwd)
    ? new MusterError('failed', `${file} is not installed, or not on PATH.`, {
        hint: `install ${file}`,
        cause,
      })
    : new MusterError('failed', `Can't run ${file} in ${place.cwd}.`, { output: cause.message, cause });
}

/**
 * Runs git, tmux or the like, without a shell. Only a failure to start it throws. This is the hot path, and
 * execa would add a fifth to every command's start-up and double the cost of each call.
 */
export async function run(
  place: Place,
  file: string,
  args: readonly string[],
  { input, timeoutMs, signal }: RunOptions = {},
): Promise<Ran> {
  const child = spawn(file, args, {
    cwd: place.cwd,
    env: place.env,
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
  });
  // It may exit without reading its input.
  child.stdin?.on('error', () => {}).end(input);
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  child.stdout?.on('data', (chunk) => stdout.push(chunk));
  child.stderr?.on('data', (chunk) => stderr.push(chunk));

  let ending: Promise<unknown> | undefined;
  const expire = () => {
    ending = endProcesses((table) => withDescendants(table, ({ pid }) => pid === child.pid));
  };
  const cancelDeadline = timeoutMs === undefined ? undefined : afterAwake(timeoutMs, expire);
  let timer: NodeJS.Timeout | undefined;
  signal?.addEventListener('abort', expire);
  child.once('exit', () => {
    signal?.removeEventListener('abort', expire);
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
  const text = (chunks: Buffer[]) => Buffer.concat(chunks).toString();
  return {
    code: child.exitCode ?? 1,
    stdout: text(stdout),
    stderr: text(stderr),
    timedOut: ending !== undefined,
  };
}

/** Hands the terminal to a program until it ends. */
export async function runAttached(place: Place, file: string, args: readonly string[]): Promise<number> {
  const { execa } = await import('execa');
  const result = await execa(file, args, { ...place, extendEnv: false, reject: false, stdio: 'inherit' });
  return result.exitCode ?? 1;
}

/** Starts a program that outlives this process and its terminal. */
export function runDetached(
  place: Place,
  file: string,
  args: readonly string[],
  onError: (error: Error) => void,
): void {
  spawn(file, args, { ...place, detached: true, stdio: 'ignore' })
    .on('error', onError)
    .unref();
}
