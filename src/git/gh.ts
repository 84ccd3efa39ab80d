import type { Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { type RunOptions, run } from '../base/run.ts';
import { withoutCredentials } from './remotes.ts';

const TIMEOUT_MS = 60_000;

/** Runs GitHub's own command, and returns what it printed. */
export async function gh(at: Place, args: string[], options: RunOptions = {}): Promise<string> {
  // Settings that force colour would put escape codes in the JSON.
  const env = { ...at.env, GH_PROMPT_DISABLED: '1', GH_FORCE_TTY: undefined, CLICOLOR_FORCE: undefined };
  const ran = await run({ cwd: at.cwd, env }, 'gh', args, {
    ...options,
    timeoutMs: options.timeoutMs ?? TIMEOUT_MS,
  });
  const command = `gh ${args[0]} ${args[1]}`;
  if (ran.timedOut) throw new MusterError('timeout', `${command} gave no answer in time.`);
  if (ran.code === 0) return ran.stdout;
  throw new MusterError('failed', `${command} failed.`, { output: withoutCredentials(ran.stderr) });
}
