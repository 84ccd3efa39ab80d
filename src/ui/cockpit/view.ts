import cliTruncate from 'cli-truncate';
import wrapAnsi from 'wrap-ansi';
import { mayBeWorking } from '../../agents/outcome.ts';
import { totalUsage } from '../../fleet/list/usage-total.ts';
import { hasSeveralBatches, renderAgents, type TableOptions } from '../agent-table.ts';
import { oneLine, visible } from '../escape.ts';
import { renderLastMessage } from '../last-message.ts';
import type { Size } from '../live-screen.ts';
import type { Colours } from '../terminal.ts';
import { renderTotal } from '../usage.ts';
import { type Cockpit, type Prompt, selected } from './state.ts';

export type Banner = { text: string; isError: boolean };

/** `preview` holds lines that are already safe to show. */
type Extras = Omit<TableOptions, 'width'> & { preview: readonly string[]; banner: Banner | undefined };

const HELP = '↑↓ select  ⏎ attach  tab diff  s send  a approve  d deny  c checkpoint  k kill  q quits';
const NARROW_HELP = 'q quits  ↑↓ ⏎ tab  s send  a approve  d deny  c checkpoint  k kill';
/** With less room than this, the table gets it all. */
const LEAST_PREVIEW = 4;
const MOST_REQUEST_LINES = 6;

function promptLine({ verb, agent, text }: Prompt, width: number, colours: Colours): string {
  const name = oneLine(agent.name);
  if (verb === 'kill') return colours.bold(`Kill ${name}? Unlanded work is saved. [y/N]`);
  const label = verb === 'send' ? `Send to ${name}: ` : `Checkpoint ${name}, with the message: `;
  const typed = visible(text.slice(-width * 2)).replace(/[\n\t]/g, '↵');
  return `${colours.bold(label)}${cliTruncate(typed, Math.max(2, width - label.length - 1), { position: 'start' })}${colours.inverse(' ')}`;
}

function bottomLine({ prompt }: Cockpit, { banner, colours }: Extras, width: number): string {
  if (prompt) return promptLine(prompt, width, colours);
  if (banner) return (banner.isError ? colours.red : colours.green)(oneLine(banner.text));
  return colours.dim(width >= HELP.length ? HELP : NARROW_HELP);
}

function tableLines(cockpit: Cockpit, extras: Extras, { width, height }: Size): string[] {
  const { agents } = cockpit;
  const { colours } = extras;
  if (agents.length === 0) return ['No agents. Start one with: muster prompt "a task"'];
  const at = agents.findIndex(({ id }) => id === cockpit.selectedId);
  const room = Math.max(1, height - (agents.length < height ? 1 : 2));
  const first = Math.max(0, Math.min(at - Math.floor(room / 2), agents.length - room));
  const [heading, ...rows] = renderAgents(agents.slice(first, first + room), {
    ...extras,
    width: width - 2,
    batches: hasSeveralBatches(agents),
  });
  const hidden = agents.length - rows.length;
  return [
    `  ${heading}`,
    ...rows.map((row, n) => (first + n === at ? `${colours.cyan.bold('›')} ${row}` : `  ${row}`)),
    ...(hidden > 0 ? [colours.dim(`  ${hidden} more`)] : []),
  ];
}

/** The request is shown whole where it fits, since one key approves it. */
function requestLines(summary: string, width: number, colours: Colours): string[] {
  const lines = wrapAnsi(visible(`asks: ${summary.slice(0, width * MOST_REQUEST_LINES + 1)}`), width, {
    hard: true,
  }).split('\n');
  const cut = lines.length > MOST_REQUEST_LINES ? ['(it goes on: attach to read all of it)'] : [];
  return [...lines.slice(0, MOST_REQUEST_LINES), ...cut].map((line) => colours.yellow(line));
}

function previewLines(cockpit: Cockpit, { preview, colours }: Extras, { width, height }: Size): string[] {
  const agent = selected(cockpit);
  if (!agent || height < LEAST_PREVIEW) return [];
  const top = [
    colours.dim(`── ${oneLine(agent.name)}: ${cockpit.showing} `.padEnd(width, '─')),
    ...(agent.request ? requestLines(agent.request.summary, width, colours) : []),
    // The screen of an agent that is still working is more current than its last message.
    ...renderLastMessage(mayBeWorking(agent) ? null : agent.lastMessage, 'said: ', width).map((line) =>
      colours.cyan(line),
    ),
  ];
  const room = Math.max(0, height - top.length);
  const spare = Math.max(0, preview.length - room);
  const start =
    cockpit.showing === 'diff' ? Math.min(cockpit.scroll, spare) : Math.max(0, spare - cockpit.scroll);
  return [...top, ...preview.slice(start, start + room).map((line) => line.replaceAll('\t', '    '))];
}

function autoLines({ agents }: Cockpit, colours: Colours): string[] {
  const answered = agents.filter(({ auto }) => auto === 'on' || auto === 'strict').length;
  const share = answered < agents.length ? ` for ${answered} of these` : '';
  return answered > 0 ? [colours.dim(`  auto is on${share}`)] : [];
}

export function renderCockpit(cockpit: Cockpit, extras: Extras, { width, height }: Size): string[] {
  const total = extras.usage ? [`  ${renderTotal(totalUsage(cockpit.agents))}`] : [];
  const auto = autoLines(cockpit, extras.colours);
  const room = height - 1 - total.length - auto.length;
  const table = tableLines(cockpit, extras, { width, height: room >= 16 ? Math.floor(room * 0.6) : room });
  const body = [
    ...table,
    ...total,
    ...auto,
    ...previewLines(cockpit, extras, { width, height: room - table.length }),
  ];
  return [
    ...Array.from({ length: height - 1 }, (_, row) => body[row] ?? ''),
    bottomLine(cockpit, extras, width),
  ];
}
