import type { Env } from '../base/env.ts';
import { uniqueId } from '../base/files.ts';
import { isServerGone, tmux, tmuxFailure, tryTmux } from './tmux.ts';

/** The pane option that says whose pane it is. Names can be changed and ids reused, so neither can serve for that. */
export const TAG_OPTION = '@muster';

export type Pane = {
  id: string;
  /** Empty for a pane that muster didn't open. */
  tag: string;
  session: string;
  sessionId: string;
  pid: number;
  tty: string;
  dead: boolean;
  /** When its window last had output, in ms, to the second. */
  activeAt: number;
  title: string;
};

const FIELDS = [
  'pane_id',
  TAG_OPTION,
  'session_name',
  'session_id',
  'pane_pid',
  'pane_tty',
  'pane_dead',
  'window_activity',
  'pane_title',
];

export const LIST_PANES = ['list-panes', '-a', '-F', FIELDS.map((field) => `#{${field}}`).join('\t')];

function parsePane(line: string): Pane | undefined {
  const [id = '', tag = '', session = '', sessionId = '', pid, tty = '', dead, active, ...title] =
    line.split('\t');
  if (!/^%\d+$/.test(id)) return undefined;
  const activeAt = Number(active) * 1000;
  return {
    id,
    tag,
    session,
    sessionId,
    pid: Number(pid),
    tty,
    dead: dead === '1',
    activeAt,
    title: title.join('\t'),
  };
}

/** Reads what `LIST_PANES` printed. */
export const parsePanes = (text: string) => text.split('\n').flatMap((line) => parsePane(line) ?? []);

/** Lists every pane on the server, in one call. The list is empty if there is no server. */
export async function listPanes(env: Env): Promise<Pane[]> {
  const commands = [LIST_PANES];
  const ran = await tryTmux(env, commands);
  // A server that has no session yet, or none left, has no "current target".
  if (ran.code !== 0 && (isServerGone(ran) || /no current|no sessions/.test(ran.stderr))) return [];
  if (ran.code !== 0) throw tmuxFailure(commands, ran);
  return parsePanes(ran.stdout);
}

/**
 * Returns each pane's screen by pane id, in one call however many there are, with up to `scrollback` lines from above
 * it. A pane that has gone is left out.
 */
export async function captureScreens(
  env: Env,
  paneIds: readonly string[],
  scrollback = 0,
): Promise<Map<string, string>> {
  if (paneIds.length === 0) return new Map();
  const mark = `muster-${uniqueId()}`;
  // A script on stdin has no limit on its length, and a line of it that fails doesn't stop the next.
  const script = paneIds.map(
    (id) => `capture-pane -p -J -S ${-scrollback} -t ${id} ; display-message -p ${mark}-${id.slice(1)}\n`,
  );
  const { stdout } = await tryTmux(env, [['source-file', '-']], script.join(''));
  const parts = stdout.split(new RegExp(`${mark}-(\\d+)\\n`));
  const screens = new Map<string, string>();
  for (let n = 1; n < parts.length; n += 2) screens.set(`%${parts[n]}`, parts[n - 1] ?? '');
  return screens;
}

/** Returns a function like `captureScreens` that captures a pane again only if it may have printed since. */
export function screenReader(env: Env): (panes: readonly Pane[]) => Promise<Map<string, string>> {
  let captures = new Map<string, { screen: string; capturedAt: number }>();
  // A new server uses the same ids again.
  const keyOf = ({ tag, id, pid }: Pane) => `${tag} ${id} ${pid}`;
  // tmux stamps activity in whole seconds, so a capture within that second may have missed some.
  const isStale = (pane: Pane) => (captures.get(keyOf(pane))?.capturedAt ?? 0) < pane.activeAt + 1000;

  return async (panes) => {
    const capturedAt = Date.now();
    const fresh = await captureScreens(
      env,
      panes.filter(isStale).map(({ id }) => id),
    );
    const earlier = captures;
    captures = new Map();
    const screens = new Map<string, string>();
    for (const pane of panes) {
      const screen = fresh.get(pane.id);
      const capture = screen === undefined ? earlier.get(keyOf(pane)) : { screen, capturedAt };
      if (!capture) continue;
      captures.set(keyOf(pane), capture);
      screens.set(pane.id, capture.screen);
    }
    return screens;
  };
}

/** A pane's screen with its colours, and what else is needed to draw it and to type at it. */
export type ScreenFrame = {
  columns: number;
  /** One line for each row. A colour that is set in one line lasts into the next. */
  lines: string[];
  cursor: { x: number; y: number; isShown: boolean };
  /** Whether the program has asked for the arrow keys' application codes (`ESC O A` in place of `ESC [ A`). */
  hasApplicationArrows: boolean;
};

const FRAME_FORMAT =
  '#{pane_width} #{pane_height} #{cursor_x} #{cursor_y} #{cursor_flag} #{keypad_cursor_flag}';

/** Returns undefined if the pane has gone. */
export async function captureFrame(env: Env, paneId: string): Promise<ScreenFrame | undefined> {
  const { code, stdout } = await tryTmux(env, [
    ['display-message', '-p', '-t', paneId, FRAME_FORMAT],
    ['capture-pane', '-p', '-e', '-N', '-t', paneId],
  ]);
  if (code !== 0) return undefined;
  const [head = '', ...lines] = stdout.split('\n');
  const [columns = 0, rows, x = 0, y = 0, shown, application] = head.split(' ').map(Number);
  return {
    columns,
    lines: lines.slice(0, rows),
    cursor: { x, y, isShown: shown === 1 },
    hasApplicationArrows: application === 1,
  };
}

/** Returns the scrollback and the screen, with wrapped lines joined. */
export function captureHistory(env: Env, paneId: string): Promise<string> {
  return tmux(env, [['capture-pane', '-p', '-J', '-S', '-', '-t', paneId]]);
}
