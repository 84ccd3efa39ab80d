/** The call and the topics behind one agent's page: its terminal, its changes and its log. */
import { EventEmitter, once } from 'node:events';
import * as z from 'zod';
import { repeat } from '../../base/poll.ts';
import { findAgent } from '../../fleet/agent/find.ts';
import { type Changes, readChanges } from '../../fleet/changes/changed-files.ts';
import { followWork } from '../../fleet/feed/work.ts';
import { parseInput } from '../../fleet/input.ts';
import { readRequestedChange } from '../../fleet/messages/requested-change.ts';
import { logsInput, readLogs } from '../../fleet/session/logs.ts';
import { keystrokes, measureLines, readFrame, typeAt } from '../../fleet/session/web-terminal.ts';
import type { Agent } from '../../state/record.ts';
import { agentsReader } from '../../state/store.ts';
import type { ScreenFrame } from '../../tmux/panes.ts';
import type { Call, Topic, WebContext } from './define.ts';

/** The pause between reads of a screen is shortest after input, and doubles from there. */
const FRAME_MS = { afterInput: 15, busy: 120, idle: 500 };
const REFRESH_MS = 1000;
const LOG = { lines: 1000, lineChars: 2000 };

const named = z.object({ name: z.string() });
const typeInput = keystrokes.extend(named.shape);
const requestInput = named.extend({ request: z.string() });
const changesInput = named.extend({ evenIfBulky: z.boolean().optional() });

/** Emits an agent's id whenever a page has sent it keys. */
const typing = new EventEmitter().setMaxListeners(0);

/** By agent id, the bytes that pages have typed since the last Enter, because several pastes can make one line. */
const lineLengths = new Map<string, number>();

/** Returns a function that gives the agent's current record each time it is called. */
async function followRecord(ctx: WebContext, name: string): Promise<() => Promise<Agent>> {
  const { id } = await findAgent(ctx, name);
  const everyone = agentsReader(ctx.paths);
  return async () => everyone().find((agent) => agent.id === id) ?? findAgent(ctx, name);
}

const terminal: Topic<z.input<typeof named>, { frame: ScreenFrame | null }> = {
  async run(ctx, input, send) {
    const current = await followRecord(ctx, parseInput(named, input).name);
    let pause = FRAME_MS.busy;
    let last = '';
    while (!ctx.signal.aborted) {
      const agent = await current();
      const waiting = new AbortController();
      // The listener starts before the screen is read, so that input during the read isn't missed.
      const typed = once(typing, agent.id, waiting).catch(() => undefined);
      const frame = await readFrame(ctx, agent).catch((error) => {
        waiting.abort();
        throw error;
      });
      send({ frame });
      const text = JSON.stringify(frame);
      pause = Math.min(pause * 2, text === last ? FRAME_MS.idle : FRAME_MS.busy);
      last = text;
      const timer = setTimeout(() => waiting.abort(), pause);
      if (await typed) pause = FRAME_MS.afterInput;
      clearTimeout(timer);
    }
  },
};

const changes: Topic<z.input<typeof changesInput>, Changes> = {
  async run(ctx, input, send) {
    const { name, evenIfBulky } = parseInput(changesInput, input);
    const current = await followRecord(ctx, name);
    let known: string | undefined;
    async function refresh() {
      const now = await readChanges(ctx, await current(), { known, evenIfBulky });
      if (!now) return;
      known = now.version;
      send(now);
    }
    await followWork(ctx, (await current()).id, refresh);
  },
};

const log: Topic<z.input<typeof logsInput>, { text: string; omitted: number }> = {
  run(ctx, input, send) {
    async function refresh() {
      const { lines } = await readLogs(ctx, parseInput(logsInput, input));
      const shown = lines
        .slice(-LOG.lines)
        .map((line) => (line.length > LOG.lineChars ? `${line.slice(0, LOG.lineChars)}…` : line));
      send({ text: shown.join('\n').trimEnd(), omitted: lines.length - shown.length });
    }
    return repeat(refresh, REFRESH_MS, ctx.signal);
  },
};

async function type(ctx: WebContext, input: z.input<typeof typeInput>): Promise<void> {
  const { name, ...keys } = parseInput(typeInput, input);
  const agent = await findAgent(ctx, name);
  const lineBytes = lineLengths.get(agent.id) ?? 0;
  await typeAt(ctx, agent, { ...keys, lineBytes });
  lineLengths.set(agent.id, measureLines(keys.text, lineBytes).last);
  typing.emit(agent.id);
}

async function requestedChange(ctx: WebContext, input: z.input<typeof requestInput>) {
  const { name, request } = parseInput(requestInput, input);
  return readRequestedChange(ctx, await findAgent(ctx, name), { id: request });
}

export const AGENT_CALLS = { type, requestedChange } satisfies Record<string, Call>;

export const AGENT_TOPICS = { terminal, changes, log };
