/**
 * Reads the last thing that each agent said. It comes from the program's own records, so it outlives the program and
 * tmux. For a program whose records muster can't read, the last lines of its output stand in.
 */
import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import { tidyMessage } from '../../agents/last-message.ts';
import { findAdapter } from '../../agents/programs/index.ts';
import { readTail } from '../../base/files.ts';
import type { Agent } from '../../state/record.ts';
import { captureScreens, listPanes, type Pane } from '../../tmux/panes.ts';
import { adapterRecordsOf } from '../agent/adapter-records.ts';
import { paneOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { defineStep, isLocal, nothing } from '../remote-steps.ts';
import { lastOutputFile } from '../status/outcome.ts';
import type { AgentStatus } from '../status/read-status.ts';
import { keptOutputFile, toLines } from './logs.ts';

const OUTPUT_LINES = 5;
const OUTPUT_BYTES = 16 * 1024;

const readerOf = ({ program }: Agent) => findAdapter(program.adapter)?.lastMessage;

/** The output of an agent that has no pane: what `stop` saved, or else what was written as the pane closed. */
function savedOutput(ctx: Context, agent: Agent): string {
  const kept = readTail(keptOutputFile(ctx, agent, 'agent'), OUTPUT_BYTES).text;
  if (kept) return kept;
  const raw = stripVTControlCharacters(readTail(lastOutputFile(ctx, agent), OUTPUT_BYTES).text);
  // A carriage return starts its line afresh, as in a progress bar.
  return raw
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n');
}

function messageOf(ctx: Context, agent: Agent, screen: string | undefined): string | undefined {
  try {
    const read = readerOf(agent);
    if (read) return tidyMessage(read(adapterRecordsOf(ctx, agent)) ?? '');
    const lines = toLines(screen ?? savedOutput(ctx, agent)).filter(Boolean);
    return tidyMessage(lines.slice(-OUTPUT_LINES).join('\n'));
  } catch {
    // The files are the program's own, and one that can't be read must not hide the other agents.
    return undefined;
  }
}

type Source = { agent: Agent; pane: Pane | undefined };

/** Reads the messages of agents on this machine, by agent id, in at most one call to tmux. */
async function readHere(ctx: Context, sources: readonly Source[]): Promise<Map<string, string | undefined>> {
  const paneIds = sources.flatMap(({ agent, pane }) => (pane && !readerOf(agent) ? pane.id : []));
  // Scrollback is included, because tmux's notice of a dead pane pushes a short output off the screen.
  const screens = await captureScreens(ctx.env, paneIds, OUTPUT_LINES);
  return new Map(
    sources.map(({ agent, pane }) => [agent.id, messageOf(ctx, agent, pane && screens.get(pane.id))]),
  );
}

export const lastMessageStep = defineStep({
  name: 'last-message',
  input: nothing,
  output: z.string().transform(tidyMessage).optional(),
  isReadOnly: true,
  async run(ctx, agent) {
    const pane = readerOf(agent) ? undefined : paneOf(await listPanes(ctx.env), agent);
    return (await readHere(ctx, [{ agent, pane }])).get(agent.id);
  },
});

declare module '../context.ts' {
  interface Hosts {
    /** Runs `lastMessageStep` with a deadline. */
    readLastMessage(ctx: Context, agent: Agent): Promise<string | undefined>;
  }
}

/**
 * Gives each agent's last message, in order, or undefined where none is known. It is read after the status, so an
 * agent that is seen to have finished is never given a message from before it did.
 */
export function readLastMessages(
  ctx: Context,
  statuses: readonly AgentStatus[],
): Promise<(string | undefined)[]> {
  const local = readHere(
    ctx,
    statuses.filter(({ agent }) => isLocal(agent)),
  ).catch(() => undefined);
  return Promise.all(
    statuses.map(async ({ agent, silence }) => {
      if (isLocal(agent)) return (await local)?.get(agent.id);
      return silence ? undefined : (await ctx.hosts()).readLastMessage(ctx, agent).catch(() => undefined);
    }),
  );
}
