/** This folder has the panels of the chat's screen. This file puts them together into one frame. */
import type { Member, Status } from '../../socket/view.ts';
import type { Size } from '../../ui/live-screen.ts';
import type { Colours } from '../../ui/terminal.ts';
import { cut, padded } from '../drawing/text.ts';
import type { Point } from '../terminal/display.ts';
import type { Approval } from './approval.ts';
import { activityLine, queuedLines, statusBar } from './bars.ts';
import type { Composer } from './composer.ts';
import type { Dialogs } from './dialogs.ts';
import { teamPanel } from './team-panel.ts';
import type { UpperPanel } from './upper-panel.ts';

const LEAST: Size = { width: 30, height: 8 };
/** From this width on, the Team panel is beside the conversation rather than under it. */
const WIDE = 120;
const PANEL_WIDTH = 40;
const PANEL_SHARE_OF_HEIGHT = 1 / 4;
const LEAST_UPPER_HEIGHT = 6;

export type Parts = {
  upperPanel: UpperPanel;
  approval: Approval;
  composer: Composer;
  dialogs: Dialogs;
  colours: Colours;
};

export type Frame = { lines: string[]; upperSize: Size; memberAt(point: Point): Member | undefined };

export const BLANK: Frame = { lines: [], upperSize: { width: 0, height: 0 }, memberAt: () => undefined };

export function layOut(parts: Parts, status: Status, flash: string, size: Size): Frame {
  const { upperPanel, approval, composer, dialogs, colours } = parts;
  const { width, height } = size;
  if (width < LEAST.width || height < LEAST.height)
    return { ...BLANK, lines: [cut('The window is too small.', width)] };

  const entry = dialogs.render(size) ?? [
    ...queuedLines(status, width, colours),
    ...approval.render(width, colours),
    ...composer.render(size),
  ];
  const foot = [...entry, statusBar(status, width, colours)].slice(1 - height);
  const room = height - foot.length - 1;

  const isBeside = width >= WIDE;
  const panelSize = isBeside
    ? { width: PANEL_WIDTH, height: room }
    : { width, height: Math.min(Math.floor(height * PANEL_SHARE_OF_HEIGHT), room - LEAST_UPPER_HEIGHT) };
  const hasPanel = status.team.length > 0 && panelSize.height > 3;
  const panel = hasPanel ? teamPanel(status.team, panelSize, isBeside, colours) : { lines: [], members: [] };

  const upperSize =
    hasPanel && isBeside
      ? { width: width - PANEL_WIDTH, height: room }
      : { width, height: room - panel.lines.length };
  const cards = upperPanel.render(upperSize);
  const upper =
    upperSize.width < width
      ? cards.map((line, row) => padded(line, upperSize.width) + panel.lines[row])
      : [...cards, ...panel.lines];
  const activity = activityLine({ status, flash, isAtEnd: upperPanel.viewport().isAtEnd() }, width, colours);

  return {
    lines: [...upper, activity, ...foot],
    upperSize,
    memberAt({ row, column }) {
      if (!isBeside) return panel.members[row - upperSize.height];
      return column >= upperSize.width ? panel.members[row] : undefined;
    },
  };
}
