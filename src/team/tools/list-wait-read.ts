/** The lead's tools that report on its workers and change nothing. */
import * as z from 'zod';
import { statusLabel } from '../../agents/outcome.ts';
import { toProblem } from '../../base/error.ts';
import { clip, fitting, listing, oneLine } from '../../coder/tools/bounds.ts';
import { diffAgent } from '../../fleet/changes/diff.ts';
import type { Context } from '../../fleet/context.ts';
import { type Waited, waitFor } from '../../fleet/feed/wait.ts';
import { describeAgents } from '../../fleet/list/describe.ts';
import { readLogs } from '../../fleet/session/logs.ts';
import type { Agent } from '../../state/record.ts';
import { isBuiltin, storedThread } from '../builtin-worker.ts';
import { findWorker, findWorkers, namesOf, paragraphs, READ_ON, teamTool } from './define.ts';

const WAIT_SECONDS = { usual: 300, most: 1800 };
const EXCERPT = 300;
const MAX_LINE = 1000;
const PAGE_LINES = 600;
/** Leaves room in a result for the line that says what was cut. */
const PAGE_MARGIN = ' '.repeat(MAX_LINE);

function describeStatus({
  name,
  status,
  outcome,
  exitCode,
  detail,
  request,
}: Omit<Waited, 'reached'>): string {
  const label = status && outcome ? statusLabel({ status, outcome, exitCode }) : 'removed';
  const parts = [
    `${name}: ${label}`,
    detail && detail !== label && clip(detail, EXCERPT, READ_ON),
    request && `it asks the user: ${clip(request.summary, EXCERPT, READ_ON)}`,
  ];
  return parts.filter(Boolean).join('; ');
}

/**
 * The worker's closing reply. It is empty if the turn broke off, since the last reply would then be an
 * earlier turn's.
 */
function finalAnswer(ctx: Context, worker: Agent): string {
  try {
    const last = storedThread(ctx, worker).messages.at(-1);
    return last?.role === 'assistant' && last.toolCalls.length === 0 ? `\nIts answer:\n${last.text}` : '';
  } catch (error) {
    return `\nIts answer can't be read: ${toProblem(error).message}`;
  }
}

const list = teamTool({
  name: 'list_workers',
  description:
    'List your workers. "ready" means that it finished its turn, "failed" and "interrupted" that its work may be incomplete, and "unknown" that muster can\'t tell.',
  kind: 'read',
  input: z.strictObject({}),
  prepare: async (_, { ctx, workers }) => ({
    title: 'list workers',
    async run() {
      const texts = (await describeAgents(ctx, workers, false, undefined)).map((view) =>
        [
          describeStatus(view),
          `${view.program}, +${view.added ?? '?'} -${view.removed ?? '?'}, in ${view.worktree}`,
          `task: ${clip(oneLine(view.prompt), EXCERPT, READ_ON)}`,
        ].join('\n'),
      );
      return { text: paragraphs(texts) || 'You have no workers.' };
    },
  }),
});

const wait = teamTool({
  name: 'wait_for_workers',
  description:
    "Wait until workers have finished their turns. Gives each one's status, and a builtin worker's answer. If time runs out they work on.",
  kind: 'read',
  // Waiting runs the `notify` command from config.
  runsCommands: true,
  input: z.strictObject({
    names: z.array(z.string()).optional().describe('Default: all of yours'),
    any: z.boolean().default(false).describe('Return as soon as one has finished'),
    timeout_seconds: z.number().min(0).max(WAIT_SECONDS.most).default(WAIT_SECONDS.usual),
  }),
  async prepare({ names, any, timeout_seconds }, call) {
    const workers = findWorkers(call, names);
    return {
      title: `wait for ${namesOf(workers)}`,
      async run() {
        // Where there is no Team panel, these progress lines are how the user hears of a request.
        const ctx = { ...call.ctx, progress: (line: string) => call.tool.notice(line, { isPassing: true }) };
        const { agents, problem } = await waitFor(ctx, workers, { any, timeoutMs: timeout_seconds * 1000 });
        const texts = agents.map((waited, n) => {
          const worker = workers[n];
          const isDone =
            waited.outcome !== null && waited.outcome !== 'working' && waited.outcome !== 'needs-you';
          return (
            describeStatus(waited) + (isDone && worker && isBuiltin(worker) ? finalAnswer(ctx, worker) : '')
          );
        });
        return { text: paragraphs([...(problem ? [problem.message] : []), ...texts]) };
      },
    };
  },
});

const LINE_PIECE = new RegExp(`.{1,${MAX_LINE}}`, 'gsu');

/** Breaks long lines into several, each but the last ending in ↵, so that an offset can reach any part of them. */
const folded = (lines: string[]) =>
  lines.flatMap((line) => (line.match(LINE_PIECE) ?? []).join('↵\n').split('\n'));

/** Gives as many lines as fit in a result, starting at line `offset`, which counts from 1. */
function page(lines: string[], offset: number): string {
  const rest = lines.slice(offset - 1);
  if (rest.length === 0) return `There are only ${lines.length} lines.`;
  const shown = fitting([PAGE_MARGIN, ...rest], PAGE_LINES + 1).length - 1;
  return listing(rest, shown, `go on with offset ${offset + shown}`);
}

function lastPage(lines: string[]): string {
  const recent = lines.slice(-PAGE_LINES);
  const shown = fitting([PAGE_MARGIN, ...recent.reverse()], PAGE_LINES + 1)
    .slice(1)
    .reverse();
  const cut = lines.length - shown.length;
  return [...(cut > 0 ? [`[${cut} earlier lines cut; read them from offset 1]`] : []), ...shown].join('\n');
}

async function logOf(ctx: Context, worker: Agent): Promise<string[]> {
  const messages = isBuiltin(worker) ? storedThread(ctx, worker).messages : [];
  // A built-in worker is read from its stored messages, because its window shows only as much as fits.
  if (messages.length === 0) return (await readLogs(ctx, { name: worker.id })).lines;
  return messages
    .filter(({ text }) => text !== '')
    .flatMap((message) =>
      `[${message.role === 'tool' ? (message.shown?.title ?? message.name) : message.role}]\n${message.text}`.split(
        '\n',
      ),
    );
}

const read = teamTool({
  name: 'read_worker',
  description: "Read a worker's diff, committed or not, or its log: what it has said and done.",
  kind: 'read',
  input: z.strictObject({
    name: z.string(),
    what: z.enum(['diff', 'log']),
    offset: z
      .int()
      .min(1)
      .optional()
      .describe("The first line. Default: a diff's start, or a log's last lines"),
  }),
  async prepare({ name, what, offset }, call) {
    const worker = findWorker(call, name);
    return {
      title: `read ${worker.name}'s ${what}`,
      async run() {
        if (what === 'log') {
          const lines = folded(await logOf(call.ctx, worker));
          return { text: (offset ? page(lines, offset) : lastPage(lines)) || 'It has printed nothing.' };
        }
        const { patch } = await diffAgent(call.ctx, { name: worker.id });
        return {
          text: patch ? page(folded(patch.slice(0, -1).split('\n')), offset ?? 1) : 'It has changed nothing.',
        };
      },
    };
  },
});

export const READING_TOOLS = [list, wait, read];
