/** All that differs between SSH and Kubernetes. */
import type { Env } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import type { Context } from '../../fleet/context.ts';
import type { Site } from '../../state/record.ts';

export type Argv = [string, ...string[]];

/** Why there is no answer. Only the word of the cluster, or of muster on the host, makes it `gone`. */
export type Absence = {
  isGone: boolean;
  reason: string;
  /** It turned down the login. Trying again and again could get this machine banned. */
  isRefused?: boolean;
  /** The stream never opened, so nothing that was asked has been done. */
  isUnopened?: boolean;
};

export type Forward = { here: number; there: number; signal: AbortSignal; onOpen(): void };

/** One place that runs commands: an SSH host, or one agent's pod. */
export type Machine = {
  site: Site;
  /** The same for all agents that share it. */
  key: string;
  /** For the commands that reach it. */
  env: Env;
  /** Whether an agent's files outlast its being gone. */
  hasVolume: boolean;
  /** The command here that runs `argv` there, word for word, with its streams connected. */
  command(argv: Argv, options?: { isTerminal?: boolean }): Argv;
  /** Joins a loopback port here to one there, until the signal aborts or that breaks. */
  forward(forward: Forward): Promise<void>;
  /** Makes it exist, and waits until it can run a command. */
  provide(ctx: Context): Promise<void>;
  /** Where a login is shared: making it, which may ask the user, and whether there is one. */
  login?: { open(ctx: Context): Promise<void>; isOpen(): boolean };
  /** Asked when it doesn't answer. Takes a bounded time, and never rejects. */
  explain(symptom: string): Promise<Absence>;
  /** Deletes it, with all that is on it. Absent for a machine that agents share. */
  release?(): Promise<void>;
};

/** Unless it is gone, whether it did what was asked is not known. */
export class AbsentError extends MusterError {
  constructor(
    { name }: Site,
    readonly absence: Absence,
  ) {
    const reason = absence.reason.replace(/\.$/, '');
    const [kind, message, hint] = absence.isGone
      ? (['failed', `On ${name}, ${reason}.`, 'bring the agent back: muster resume'] as const)
      : (['timeout', `${name} doesn't answer: ${reason}.`, 'see what is wrong: muster doctor'] as const);
    super(kind, message, { hint });
  }
}

export const isGone = (error: unknown): error is AbsentError & { absence: { isGone: true } } =>
  error instanceof AbsentError && error.absence.isGone;

export const isSilent = (error: unknown): error is AbsentError & { absence: { isGone: false } } =>
  error instanceof AbsentError && !error.absence.isGone;

export const unlessGone = (error: unknown) => (isGone(error) ? undefined : Promise.reject(error));

export const lastLine = (output: string) => output.trim().split(/\r?\n/).at(-1)?.slice(0, 500) ?? '';
