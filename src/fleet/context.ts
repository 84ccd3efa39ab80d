import os from 'node:os';
import type { Env } from '../base/env.ts';
import type { Paths } from '../state/paths.ts';
import type { Elsewhere } from './remote-steps.ts';
import type { TrustQuestion } from './trust/changes.ts';

/** All that a use case knows of its caller. */
export type Context = {
  cwd: string;
  env: Env;
  paths: Paths;
  /** Whether a person is at a terminal, to answer a signer for instance. */
  attended: boolean;
  /** Asks the user to trust a project's settings. Only a command that was typed at a terminal has this. */
  askTrust?: ((question: TrustQuestion) => Promise<boolean>) | undefined;
  /** When the caller's process began, in milliseconds since the epoch. */
  startedAt?: number;
  signal: AbortSignal;
  /** How to run muster again, for work that must outlive this command. */
  self: readonly [string, ...string[]];
  /** Loaded only for an agent on another machine. */
  hosts(): Promise<Elsewhere>;
  /** What is going on now. Each call replaces the last. */
  progress(message: string): void;
  warn(message: string): void;
};

/** How many git processes to run at once. */
export const parallelism = () => Math.max(2, os.availableParallelism());
