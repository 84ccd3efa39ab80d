/** This folder has all that differs between SSH and Kubernetes, behind the `Machine` type. */

import type { Env } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { withoutFullStop } from '../../base/text/words.ts';
import type { Context } from '../../fleet/context.ts';
import type { HostAddress } from '../../state/record.ts';

export type Argv = [string, ...string[]];

/** Why a machine gave no answer about an agent. */
export type NoAnswer = {
  /**
   * Whether the cluster, or muster on the host, has said that the agent's pod or worktree no longer exists.
   * Silence alone never sets this.
   */
  isGone: boolean;
  reason: string;
  /** Whether the machine refused the login. Retrying that often could get the user's address banned. */
  isRefused?: boolean;
  /** Whether the connection never opened, in which case nothing that was asked has been done. */
  isUnopened?: boolean;
};

type Forward = { here: number; there: number; signal: AbortSignal; onOpen(): void };

/** A remote machine that runs commands: an SSH host, or one agent's pod. */
export type Machine = {
  host: HostAddress;
  /** Identifies the machine, and so is the same for all agents that share it. */
  key: string;
  /** The environment for the local commands that reach the machine. */
  env: Env;
  /** Whether the agent's files are on a volume, which outlasts its pod. */
  hasVolume: boolean;
  /** The local command that runs `argv` on the machine, word for word, with its streams connected. */
  command(argv: Argv, options?: { isTerminal?: boolean }): Argv;
  /** Forwards a local loopback port to one on the machine, until the signal aborts or the connection breaks. */
  forward(forward: Forward): Promise<void>;
  /** Creates the pod or logs in, and waits until the machine can run a command. */
  provide(ctx: Context): Promise<void>;
  /** Only SSH has this. `open` makes the shared login, and may ask the user for a passphrase. */
  login?: { open(ctx: Context): Promise<void>; isOpen(): boolean };
  /** Finds out why the machine doesn't answer. It takes a bounded time, and never rejects. */
  explain(symptom: string): Promise<NoAnswer>;
  /** Deletes the machine with all that is on it. A machine that agents share doesn't have this. */
  release?(): Promise<void>;
};

/**
 * A machine gave no answer. Unless the agent is known to be gone from it, the step that was asked may have
 * run.
 */
export class NoAnswerError extends MusterError {
  constructor(
    { name }: HostAddress,
    readonly noAnswer: NoAnswer,
  ) {
    const reason = withoutFullStop(noAnswer.reason);
    const [kind, message, hint] = noAnswer.isGone
      ? (['failed', `On ${name}, ${reason}.`, 'bring the agent back: muster resume'] as const)
      : (['timeout', `${name} doesn't answer: ${reason}.`, 'see what is wrong: muster doctor'] as const);
    super(kind, message, { hint });
  }
}

export const isGone = (error: unknown): error is NoAnswerError & { noAnswer: { isGone: true } } =>
  error instanceof NoAnswerError && error.noAnswer.isGone;

export const isSilent = (error: unknown): error is NoAnswerError & { noAnswer: { isGone: false } } =>
  error instanceof NoAnswerError && !error.noAnswer.isGone;

/**
 * A `catch` handler that gives undefined for an agent that is gone from its host, and passes other errors on.
 */
export const unlessGone = (error: unknown) => (isGone(error) ? undefined : Promise.reject(error));

export const lastLine = (output: string) => output.trim().split(/\r?\n/).at(-1)?.slice(0, 500) ?? '';
