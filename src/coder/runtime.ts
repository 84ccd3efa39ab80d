import type { Env } from '../base/env.ts';
import type { Config } from '../config/load.ts';
import type { Paths } from '../state/paths.ts';
import type { TeamKit } from './tools/tool.ts';

/** What the coder knows of the machine that it runs on. */
export type CoderRuntime = {
  env: Env;
  paths: Paths;
  config: Config;
  /** Diagnostics, written only if MUSTER_DEBUG_LOG is set. Keys are blanked. */
  debug(topic: string, detail?: unknown): void;
  /** Blanks every provider key in `text`. */
  redact(text: string): string;
  /** Handed in by the fleet. Absent outside a repository, and for an agent of the fleet. */
  team?: ((conversation: string) => Promise<TeamKit>) | undefined;
};
