/**
 * The fleet holds muster's use cases, with a folder for each feature. A use case is a plain function from a
 * `Context` and a checked input to serialisable data, and every front end calls the same one.
 */
import os from 'node:os';
import type { Env } from '../base/env.ts';
import type { Config } from '../config/load.ts';
import type { Paths } from '../state/paths.ts';
import type { HostAddress } from '../state/record.ts';
import type { TrustQuestion } from '../state/trust.ts';

/** All that a use case knows of its caller. */
export type Context = {
  cwd: string;
  env: Env;
  paths: Paths;
  /** Whether a person is at a terminal, and so can answer a program that asks for a passphrase. */
  attended: boolean;
  /** Asks the user to trust a project's settings. Only a command that was typed at a terminal has this. */
  askTrust?: ((question: TrustQuestion) => Promise<boolean>) | undefined;
  /** When the caller's process began, in milliseconds since the epoch. */
  startedAt?: number;
  /** Set in the background service, which works for many callers and must not use one's credentials for another. */
  isService?: boolean;
  signal: AbortSignal;
  /** Set by a use case that must go on when git hangs in an agent's sandbox. It is how long each git there may take. */
  sandboxLimitMs?: number | undefined;
  /** The command that runs muster again, for work that must outlive this process. */
  self: readonly [string, ...string[]];
  /** Loads the code for remote agents, which a command that has none never pays for. */
  hosts(): Promise<Hosts>;
  /** Tells the user what is going on now. Each message replaces the last. */
  progress(message: string): void;
  warn(message: string): void;
};

/**
 * What use cases need done for agents on remote machines. hosts/index.ts implements it.
 *
 * Each feature adds its own members with `declare module`, beside their implementation for this machine. This file
 * therefore depends on no feature, and the compiler still checks that hosts/ implements every member.
 */
export interface Hosts {
  /** Works out how to reach the host that has this name in config. */
  resolveHost(ctx: Context, name: string, config: Config): Promise<HostAddress>;
}

/** How many git processes to run at once. */
export const parallelism = () => Math.max(2, os.availableParallelism());
