/** Shows a notice through the desktop's notifier. The text is always an argument of its own, and never code. */

import type { Env } from '../../base/env.ts';
import { run } from '../../base/run.ts';
import { system } from '../../base/system/index.ts';

const TIMEOUT_MS = 5000;

/** A user who has logged in by SSH is not at this machine's desktop. */
const isAway = (env: Env) => Boolean(env.SSH_CONNECTION);

/** Says whether the user seems to sit at a desktop, without asking its notifier. */
export const isAtDesktop = (env: Env) => !isAway(env) && system.hasDesktop(env);

/** Returns false if no notifier took the notice. */
export async function showOnDesktop(env: Env, title: string, body: string): Promise<boolean> {
  if (isAway(env)) return false;
  // In a locale that isn't UTF-8, notify-send refuses any text beyond ASCII.
  const place = { cwd: '/', env: { ...env, LC_ALL: 'C.UTF-8' } };
  for (const [file, ...args] of system.notifiers(title, body)) {
    const ran = await run(place, file, args, { timeoutMs: TIMEOUT_MS }).catch(() => undefined);
    if (ran?.code === 0) return true;
  }
  return false;
}
