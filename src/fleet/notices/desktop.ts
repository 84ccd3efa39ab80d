/** Shows a notice through the desktop's notifier. The text is always an argument of its own, and never code. */
import type { Env } from '../../base/env.ts';
import { run } from '../../base/run.ts';

const TIMEOUT_MS = 5000;

type Command = [file: string, ...args: string[]];

const APPLESCRIPT = [
  'on run argv',
  'display notification (item 2 of argv) with title (item 1 of argv)',
  'end run',
];

/** A freedesktop.org notifier reads a body as markup, in which text could make a link or load an image. */
const escapeMarkup = (text: string) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** The commands that may show a notice on this system, best first. `title` must not start with a dash. */
export function notifierCommands(platform: NodeJS.Platform, title: string, body: string): Command[] {
  if (platform === 'darwin')
    return [['osascript', ...APPLESCRIPT.flatMap((line) => ['-e', line]), title, body]];
  const name = 'org.freedesktop.Notifications';
  const method = [
    '--dest',
    name,
    '--object-path',
    '/org/freedesktop/Notifications',
    '--method',
    `${name}.Notify`,
  ];
  // gdbus parses each argument as a GVariant, whose strings are quoted as JSON's are.
  const texts = ['', title, escapeMarkup(body)].map((text) => JSON.stringify(text));
  return [
    // notify-send expands backslashes in the body.
    ['notify-send', '--app-name=muster', '--', title, escapeMarkup(body).replaceAll('\\', '\\\\')],
    ['gdbus', 'call', '--session', ...method, '--', '"muster"', '0', ...texts, '[]', '{}', '-1'],
  ];
}

/** A user who has logged in by SSH is not at this machine's desktop. */
const isAway = (env: Env) => Boolean(env.SSH_CONNECTION);

/** Says whether the user seems to sit at a desktop, without asking its notifier. */
export const isAtDesktop = (env: Env) =>
  !isAway(env) && (process.platform === 'darwin' || Boolean(env.DISPLAY || env.WAYLAND_DISPLAY));

/** Returns false if no notifier took the notice. */
export async function showOnDesktop(env: Env, title: string, body: string): Promise<boolean> {
  if (isAway(env)) return false;
  // In a locale that isn't UTF-8, notify-send refuses any text beyond ASCII.
  const place = { cwd: '/', env: { ...env, LC_ALL: 'C.UTF-8' } };
  for (const [file, ...args] of notifierCommands(process.platform, title, body)) {
    const ran = await run(place, file, args, { timeoutMs: TIMEOUT_MS }).catch(() => undefined);
    if (ran?.code === 0) return true;
  }
  return false;
}
