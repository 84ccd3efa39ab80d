import path from 'node:path';
import cliTruncate from 'cli-truncate';
import wrapAnsi from 'wrap-ansi';
import { mayBeWorking } from '../../agents/outcome.ts';
import { widthOf } from '../../base/text/text-width.ts';
import { totalUsage } from '../../fleet/list/usage-total.ts';
import type { RequestJson } from '../../fleet/status/agent-json.ts';
import { hasSeveralBatches, renderAgentRows, type TableOptions } from '../agent-table.ts';
import { oneLine, visible } from '../escape.ts';
import { renderLastMessage } from '../last-message.ts';
import type { Size } from '../live-screen.ts';
import { renderChoices } from '../question.ts';
import type { Colours } from '../terminal.ts';
import { renderTotal } from '../usage.ts';
import { fitScreen } from './fit-screen.ts';
import { KEY_LIST } from './keys.ts';
import { type Cockpit, type Prompt, selected } from './state.ts';

export type Banner = { text: string; isError: boolean };

/** `preview` holds lines that are already safe to show. */
type Extras = Omit<TableOptions, 'width'> & { preview: readonly string[]; banner: Banner | undefined };

/** The bottom line shows as many of these as fit. */
const HINTS =
  '? keys, q quits, ⏎ attach, tab diff, n new, s send, a approve, d deny, c checkpoint, k kill, e editor, u sync, v compare, p pick';
/** With less room than this, the table gets it all. */
const LEAST_PREVIEW = 4;
const MOST_REQUEST_LINES = 6;
const MOST_BANNER_LINES = 4;
const MOST_SCREEN_ROWS = 300;

const wrap = (text: string, width: number) => wrapAnsi(text, width, { hard: true }).split('\n');

function labelOf(prompt: Prompt): string {
  if (prompt.verb === 'task') return `New task in ${path.basename(prompt.repository)}: `;
  if (prompt.verb === 'start') return 'Agents, such as claude:2,codex (Enter for the default): ';
  const { name, batch } = prompt.agent;
  return {
    send: `Send to ${name}: `,
    answer: `Answer ${name} with all of these numbers: `,
    checkpoint: `Checkpoint ${name}, with the message: `,
    pick: `Land ${name} and kill the rest of ${batch}? [y/N, or b to land the best]`,
    kill: `Kill ${name}? Unlanded work is saved. [y/N]`,
  }[prompt.verb];
}

function promptLine(prompt: Prompt, width: number, colours: Colours): string {
  const label = visible(labelOf(prompt)).replaceAll('\n', ' ');
  if (prompt.verb === 'kill' || prompt.verb === 'pick') return colours.bold(label);
  const typed = visible(prompt.text.slice(-width * 2)).replace(/[\n\t]/g, '↵');
  const shown = cliTruncate(typed, Math.max(2, width - widthOf(label) - 1), { position: 'start' });
  return `${colours.bold(label)}${shown}${colours.inverse(' ')}`;
}

function bottomLines({ prompt }: Cockpit, { banner, colours }: Extras, width: number): string[] {
  if (prompt) return [promptLine(prompt, width, colours)];
  if (banner) {
    const lines = wrap(oneLine(banner.text.slice(0, width * MOST_BANNER_LINES)), width);
    return lines.slice(0, MOST_BANNER_LINES).map((line) => colours[banner.isError ? 'red' : 'green'](line));
  }
  const hints = HINTS.split(', ');
  while (hints.length > 2 && hints.join('  ').length > width) hints.pop();
  return [colours.dim(hints.join('  '))];
}

function tableLines(cockpit: Cockpit, extras: Extras, { width, height }: Size): string[] {
  const { agents } = cockpit;
  const { colours } = extras;
  if (agents.length === 0)
    return [`No agents. Start one with${cockpit.repository ? ' n, or' : ''}: muster prompt "a task"`];
  const at = agents.findIndex(({ id }) => id === cockpit.selectedId);
  const most = Math.max(1, height - 1);
  const first = Math.max(0, Math.min(at - Math.floor(most / 2), agents.length - most));
  const table = renderAgentRows(agents.slice(first, first + most), {
    ...extras,
    width: width - 2,
    batches: hasSeveralBatches(agents),
  });
  const rows = table.rows.map((lines, n) =>
    lines.map((line, k) => `${first + n === at && k === 0 ? colours.cyan.bold('›') : ' '} ${line}`),
  );
  // An error makes its row taller, and a count of hidden rows takes a line, so the furthest rows give way.
  const isTooTall = () => rows.flat().length + (rows.length < agents.length ? 1 : 0) > most;
  for (let above = at - first; rows.length > 1 && isTooTall(); ) {
    if (above * 2 < rows.length) rows.pop();
    else {
      rows.shift();
      above--;
    }
  }
  const hidden = agents.length - rows.length;
  return [`  ${table.heading}`, ...rows.flat(), ...(hidden > 0 ? [colours.dim(`  ${hidden} more`)] : [])];
}

/** The request is shown whole where it fits, since one key answers it. */
function requestLines(request: RequestJson, width: number, colours: Colours): string[] {
  const lines = wrap(visible(`asks: ${request.summary.slice(0, width * MOST_REQUEST_LINES + 1)}`), width);
  const cut = lines.length > MOST_REQUEST_LINES ? ['(it goes on: attach to read all of it)'] : [];
  return [...lines.slice(0, MOST_REQUEST_LINES), ...cut, ...renderChoices(request)].map((line) =>
    colours.yellow(line),
  );
}

const rule = (title: string, width: number, colours: Colours) =>
  colours.dim(`── ${oneLine(title)} `.padEnd(width, '─'));

/** Gives the lines that are in view, `scroll` lines away from the `end` at which the view rests. */
function inView(lines: readonly string[], room: number, scroll: number, end: 'top' | 'bottom'): string[] {
  const spare = Math.max(0, lines.length - room);
  const start = end === 'top' ? Math.min(scroll, spare) : Math.max(0, spare - scroll);
  return lines.slice(start, start + Math.max(0, room)).map((line) => line.replaceAll('\t', '    '));
}

function previewLines(cockpit: Cockpit, { preview, colours }: Extras, { width, height }: Size): string[] {
  const { report, showing, scroll } = cockpit;
  if (report) {
    const lines = report.render(width).flatMap((line) => (widthOf(line) > width ? wrap(line, width) : line));
    const keys = `${lines.length >= height ? 'PgDn scrolls, ' : ''}Esc closes`;
    return [rule(`${report.title} (${keys})`, width, colours), ...inView(lines, height - 1, scroll, 'top')];
  }
  const agent = selected(cockpit);
  if (!agent || height < LEAST_PREVIEW) return [];
  const top = [
    rule(`${agent.name}: ${showing}`, width, colours),
    ...(agent.request ? requestLines(agent.request, width, colours) : []),
    // The screen of an agent that is still working is more current than its last message.
    ...renderLastMessage(mayBeWorking(agent) ? null : agent.lastMessage, 'said: ', width).map((line) =>
      colours.cyan(line),
    ),
  ];
  const room = height - top.length;
  if (showing === 'diff') return [...top, ...inView(preview, room, scroll, 'top')];
  // A dead pane's history can be long, and only its end needs fitting.
  const end = preview.slice(-(scroll + MOST_SCREEN_ROWS));
  return [...top, ...inView(fitScreen(end, width), room, scroll, 'bottom')];
}

function keyLines(colours: Colours): string[] {
  return [
    colours.bold('Keys (any key closes this list)'),
    ...Object.entries(KEY_LIST).map(([keys, what]) => `  ${colours.cyan(keys.padEnd(11))}${what}`),
  ];
}

function autoLines({ agents }: Cockpit, colours: Colours): string[] {
  const answered = agents.filter(({ auto }) => auto === 'on' || auto === 'strict').length;
  const share = answered < agents.length ? ` for ${answered} of these` : '';
  return answered > 0 ? [colours.dim(`  auto is on${share}`)] : [];
}

export function renderCockpit(cockpit: Cockpit, extras: Extras, { width, height }: Size): string[] {
  if (cockpit.isShowingKeys) return keyLines(extras.colours);
  const total = extras.usage ? [`  ${renderTotal(totalUsage(cockpit.agents))}`] : [];
  const auto = autoLines(cockpit, extras.colours);
  const room = height - 1 - total.length - auto.length;
  const share = room >= 16 ? 0.6 : 1;
  const table = tableLines(cockpit, extras, {
    width,
    height: Math.floor(room * (cockpit.report ? 0.3 : share)),
  });
  const body = [
    ...table,
    ...total,
    ...auto,
    ...previewLines(cockpit, extras, { width, height: room - table.length }),
  ];
  const bottom = bottomLines(cockpit, extras, width);
  return [...Array.from({ length: height - bottom.length }, (_, row) => body[row] ?? ''), ...bottom];
}
