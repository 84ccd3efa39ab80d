import { visibleWidth } from '@earendil-works/pi-tui';
import type { Member } from '../../socket/view.ts';
import { oneLine } from '../../ui/escape.ts';
import type { Size } from '../../ui/live-screen.ts';
import type { Colours } from '../../ui/terminal.ts';
import { box, padded } from '../drawing/text.ts';

const MAX_NAME_WIDTH = 20;

/** `members[n]` is the member that is drawn on `lines[n]`, so that a click can be traced to it. */
type Panel = { lines: string[]; members: (Member | undefined)[] };

export function statusOf({ status }: Member, colours: Colours): string {
  const { cyan, yellow, green, red, magenta, dim } = colours;
  const paints = { starting: cyan, running: cyan, waiting: yellow.bold, ready: green, done: green };
  const paint =
    new Map(Object.entries({ ...paints, failed: red, interrupted: yellow, exited: magenta })).get(status) ??
    dim;
  return paint(oneLine(status));
}

/** Chooses which members to show when not all fit: those that need the user first, then those at work. */
function mostUrgent(team: readonly Member[], most: number): Member[] {
  const urgency = ({ status }: Member) => ['starting', 'running', 'waiting'].indexOf(status);
  const kept = new Set(team.toSorted((a, b) => urgency(b) - urgency(a)).slice(0, most));
  return team.filter((member) => kept.has(member));
}

/**
 * Draws the Team panel. Beside the conversation it has the whole height and two lines a member; under it, one
 * line a member.
 */
export function teamPanel(team: readonly Member[], size: Size, isBeside: boolean, colours: Colours): Panel {
  const room = Math.max(1, size.height - 2);
  const shown = mostUrgent(team, isBeside ? Math.floor(room / 2) : room);
  const nameWidth = Math.min(
    MAX_NAME_WIDTH,
    Math.max(...shown.map(({ name }) => visibleWidth(oneLine(name)))),
  );
  const rows = shown.flatMap((member) => {
    const head = `${padded(colours.bold(oneLine(member.name)), nameWidth)}  ${padded(statusOf(member, colours), 8)}`;
    const step = oneLine(member.step) || colours.dim(oneLine(member.task.slice(0, size.width)));
    const lines = isBeside
      ? [`${head} ${colours.dim(oneLine(member.program))}`, `  ${step}`]
      : [`${head} ${step}`];
    return lines.map((line) => ({ line, member }));
  });
  const lines = rows.map(({ line }) => line);
  while (isBeside && lines.length < room) lines.push('');
  const hidden = team.length > shown.length ? `${team.length - shown.length} more · ` : '';
  const footer = colours.dim(`${hidden}Ctrl+T or a click opens one`);
  return {
    lines: box(lines, size.width, { title: colours.bold('Team'), footer, border: colours.dim }),
    members: [undefined, ...rows.map(({ member }) => member)],
  };
}
