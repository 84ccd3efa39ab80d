/** This folder holds what the coder's loop, models, tools and conversations all build on. It imports none of them. */
import type { Env } from '../../base/env.ts';
import type { Config } from '../../config/load.ts';
import type { Paths } from '../../state/paths.ts';

/** What models and tools know of the machine that they run on. */
export type BaseRuntime = {
  env: Env;
  paths: Paths;
  config: Config;
  /** Writes a diagnostic line, with keys blanked, if MUSTER_DEBUG_LOG is set. */
  debug(topic: string, detail?: unknown): void;
  /** Blanks every provider key in `text`. */
  redact(text: string): string;
};
