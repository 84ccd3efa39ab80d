/** Draws the table of `muster ls`. */
import path from 'node:path';
import { type Outcome, statusLabel } from '../agents/outcome.ts';
import { describeLimit } from '../agents/usage-limit.ts';
import { groupBy } from '../base/group.ts';
import { formatDuration } from '../base/text/duration.ts';
import { listed } from '../base/text/words.ts';
import type { PrView } from '../fleet/pr/pr-status.ts';
import type { AgentJson } from '../fleet/status/agent-json.ts';
import { oneLine } from './escape.ts';
import { renderLastMessage } from './last-message.ts';
import { type Column, fit, renderTable } from './table.ts';
import type { Colours } from './terminal.ts';
import { formatCost, formatTokens } from './usage.ts';

/** The table cuts a prompt to this width. `--json` has the whole prompt. */
const MAX_PROMPT_WIDTH = 200;

const OUTCOME_COLOURS = {
  working: 'cyan',
  'needs-you': 'yellow',
  finished: 'green',
  failed: 'red',
  interrupted: 'yellow',
  unknown: 'dim',
} as const satisfies Record<Outcome, keyof Colours>;

export function diffCell({ added, removed }: Pick<AgentJson, 'added' | 'removed'>, colours: Colours): string {
  return added === null ? colours.dim('?') : `${colours.green(`+${added}`)}/${colours.red(`-${removed}`)}`;
}

/** The DIFF column of a terminal. It is never cut, so it says how the work stands in as few characters as it can. */
function workCell(agent: AgentJson, colours: Colours): string {
  const { landed, unfinished, behind } = agent;
  if (landed) return colours.green('landed');
  const size = diffCell(agent, colours);
  if (unfinished) return `${size} ${colours.yellow(`in ${oneLine(unfinished)}`)}`;
  return behind ? `${size} ${colours.dim(`↓${behind}`)}` : size;
}

/** The same for a piped table, in which DIFF holds only the size. */
function standingNote({ landed, unfinished, behind }: AgentJson): string {
  if (landed) return '[landed] ';
  if (unfinished) return `[in ${oneLine(unfinished)}] `;
  return behind ? `[${behind} behind] ` : '';
}

function statusCell(agent: AgentJson, colours: Colours): string {
  const { status, outcome, request } = agent;
  if (request)
    return colours.yellow.bold(`${status} ${formatDuration(Date.now() - Date.parse(request.since))}`);
  if (agent.limit) return colours.yellow(statusLabel(agent));
  return colours[status === 'queued' ? 'dim' : OUTCOME_COLOURS[outcome]](statusLabel(agent));
}

function addressCell({ url, dev }: AgentJson, colours: Colours): string {
  if (url === null) return colours.dim('-');
  return dev === 'up' ? url : colours.dim(`${url.replace('http://localhost', '')} (${dev})`);
}

/** A program's own message about a limit tends to give the time last, where it could be cut off. */
function detailOf({ detail, limit, outcome }: AgentJson): string | null {
  if (limit?.resets) return describeLimit(limit);
  return detail === outcome ? null : detail;
}

/** Whether the agent's `detail` says what is wrong, and not just what it is busy with. */
function isInTrouble({ failed, limit, reachable, status, added }: AgentJson): boolean {
  const isUnmeasured = added === null && status !== 'starting';
  return (
    failed || Boolean(limit) || !reachable || status === 'queued' || status === 'unknown' || isUnmeasured
  );
}

/** The lines under an agent's row that give its error. */
function errorLines(agent: AgentJson, colours: Colours, width: number): string[] {
  const lines = isInTrouble(agent) ? renderLastMessage(detailOf(agent), '  ↳ ', width) : [];
  return lines.map((line) => colours[agent.limit ? 'yellow' : 'red'](line));
}

function promptCell(agent: AgentJson, colours: Colours, hasErrorLines: boolean): string {
  const { prompt, request, conflicts } = agent;
  const detail = hasErrorLines && isInTrouble(agent) ? null : detailOf(agent);
  const brief = (text: string) => fit(oneLine(text.slice(0, MAX_PROMPT_WIDTH * 4)), MAX_PROMPT_WIDTH);
  if (request) return colours.yellow(`asks: ${brief(request.summary)}`);
  return [
    ...(detail === null ? [] : [colours.yellow(`[${brief(detail)}]`)]),
    ...(conflicts?.length ? [colours.red(`[conflicts with ${oneLine(listed(conflicts, 3))}]`)] : []),
    brief(prompt),
  ].join(' ');
}

type Row = AgentJson & { pr?: PrView };

const CHECK_COLOURS = { passing: 'green', failing: 'red', pending: 'yellow' } as const;

function prCell({ pr }: Row, colours: Colours): string {
  if (!pr || pr.number === null) return colours.dim(pr?.state === 'none' ? '-' : 'unknown');
  const request = `#${pr.number} ${pr.state}`;
  if (pr.checks === 'unknown') return `${request}, ${colours.dim('checks unknown')}`;
  return pr.checks === 'none' ? request : `${request}, ${colours[CHECK_COLOURS[pr.checks]](pr.checks)}`;
}

type Field = Column & { cell(agent: Row, colours: Colours): string };

const HOST_FIELD: Field = {
  title: 'HOST',
  least: 6,
  cell: ({ host }, colours) => (host ? oneLine(host) : colours.dim('-')),
};

const SANDBOX_FIELD: Field = {
  title: 'SANDBOX',
  cell: ({ sandboxed }, colours) => (sandboxed ? 'yes' : colours.dim('-')),
};

const BATCH_FIELD: Field = { title: 'BATCH', cell: ({ batch }) => oneLine(batch) };

/** Whether some repository has agents of more than one batch, so that the batch is needed to tell them apart. */
export function hasSeveralBatches(agents: readonly AgentJson[]): boolean {
  return groupBy(agents, ({ repository }) => repository).some((group) =>
    group.some(({ batch }) => batch !== group[0].batch),
  );
}

const USAGE_FIELDS: Field[] = [
  { title: 'IN', cell: ({ usage }) => formatTokens(usage.inputTokens) },
  { title: 'OUT', cell: ({ usage }) => formatTokens(usage.outputTokens) },
  { title: 'COST', cell: ({ usage }) => formatCost(usage.costUsd) },
];

export type TableOptions = {
  colours: Colours;
  width: number | undefined;
  all?: boolean | undefined;
  usage?: boolean | undefined;
  pr?: boolean | undefined;
  /** Whether to show each agent's batch. By default it is shown if the rows have several. */
  batches?: boolean | undefined;
};

/** Gives each agent's lines: its row, and in a terminal its error below that. A piped table has one line an agent. */
export function renderAgentRows(
  agents: readonly Row[],
  { colours, width, all, usage, pr, batches = hasSeveralBatches(agents) }: TableOptions,
): { heading: string; rows: string[][] } {
  // A table with no width is piped, perhaps to a script that counts on Uzi's columns, so its batch gets no column.
  const hasBatchColumn = batches && width !== undefined;
  const batchNote = ({ batch }: Row) => (batches && !hasBatchColumn ? `[batch ${oneLine(batch)}] ` : '');
  const pipedNotes = (agent: Row) => (agent.sandboxed ? '[sandboxed] ' : '') + standingNote(agent);
  const notes = (agent: Row) => batchNote(agent) + (width === undefined ? pipedNotes(agent) : '');
  const sizeCell = width === undefined ? diffCell : workCell;
  const project: Field = {
    title: 'PROJECT',
    least: 8,
    cell: ({ repository }) => oneLine(path.basename(repository)),
  };
  const fields: Field[] = [
    { title: 'AGENT', cell: ({ name }) => colours.bold(oneLine(name)) },
    { title: 'MODEL', least: 8, cell: ({ program }) => oneLine(program.replace(/^\S*\//, '')) },
    ...(agents.some(({ host }) => host) ? [HOST_FIELD] : []),
    ...(width !== undefined && agents.some(({ sandboxed }) => sandboxed) ? [SANDBOX_FIELD] : []),
    { title: 'STATUS', cell: statusCell },
    {
      title: 'DIFF',
      cell: (agent) => sizeCell(agent, colours) + (agent.conflicts?.length ? colours.red.bold(' !') : ''),
    },
    { title: 'ADDR', cell: addressCell },
    ...(pr ? [{ title: 'PR', cell: prCell }] : []),
    ...(usage ? USAGE_FIELDS : []),
    ...(all ? [project] : []),
    ...(hasBatchColumn ? [BATCH_FIELD] : []),
    {
      title: 'PROMPT',
      least: 10,
      cell: (agent) => notes(agent) + promptCell(agent, colours, width !== undefined),
    },
  ];
  const [heading = '', ...lines] = renderTable(
    fields,
    agents.map((agent) => fields.map(({ cell }) => cell(agent, colours))),
    colours,
    width,
  );
  const rows = agents.map((agent, n) => [
    lines[n] ?? '',
    ...(width === undefined ? [] : errorLines(agent, colours, width)),
  ]);
  return { heading, rows };
}

export function renderAgents(agents: readonly Row[], options: TableOptions): string[] {
  const { heading, rows } = renderAgentRows(agents, options);
  return [heading, ...rows.flat()];
}
