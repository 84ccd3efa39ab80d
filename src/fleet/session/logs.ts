/** `muster logs`, and the other ways of reading what an agent's windows show. */
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { transcriptFile } from '../../agents/events.ts';
import { jobFile } from '../../agents/job.ts';
import { MusterError, toProblem } from '../../base/error.ts';
import { readIfExists } from '../../base/files.ts';
import type { Agent } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import { captureHistory, captureScreens, listPanes, type Pane } from '../../tmux/panes.ts';
import { findAgent } from '../agent/find.ts';
import { paneOf, slotOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { defineStep, nothing } from '../remote-steps.ts';

export const logsInput = z.object({ name: z.string(), dev: z.boolean().default(false) });

export const roleSchema = z.enum(['agent', 'dev']);

export type Role = z.infer<typeof roleSchema>;

const FOLLOW_MS = 300;

/** The file that holds what a pane showed when `stop` closed it. The next job of the same role deletes the file. */
export const keptOutputFile = (ctx: Context, agent: Agent, role: string) =>
  jobFile(slotOf(ctx, agent, role), 'screen');

export async function requirePane(ctx: Context, agent: Agent, role: Role): Promise<Pane> {
  const pane = paneOf(await listPanes(ctx.env), agent, role);
  if (pane) return pane;
  if (role === 'dev' && agent.port === undefined) {
    throw new MusterError('failed', `${agent.name} has no dev server.`, {
      hint: 'set devCommand in muster.yaml: muster init',
    });
  }
  throw new MusterError(
    'failed',
    `${agent.name} has no ${role} window: it is ${agent.phase === 'live' ? 'stopped' : agent.phase}.`,
    {
      hint: `bring it back: muster resume ${agent.name}`,
    },
  );
}

/** Splits what a pane showed into lines, without the blank ones at its end or tmux's notice that it is dead. */
export function toLines(captured: string): string[] {
  const lines = captured.split('\n').map((line) => line.trimEnd());
  const last = lines.findLastIndex((line) => line !== '' && !line.startsWith('Pane is dead'));
  return lines.slice(0, last + 1);
}

const readPane = async (ctx: Context, pane: Pane) => toLines(await captureHistory(ctx.env, pane.id));

function readTranscript(ctx: Context, agent: Agent, role: string): string[] | undefined {
  const text = role === 'agent' ? readIfExists(transcriptFile(ctx.paths.agent(agent.id))) : undefined;
  return text ? toLines(text) : undefined;
}

/**
 * Reads the agent's transcript if it keeps one, and else the pane. A dead pane is always read, since it also shows why
 * its program ended.
 */
export const readPaneOutput = async (ctx: Context, agent: Agent, role: string, pane: Pane) =>
  (pane.dead ? undefined : readTranscript(ctx, agent, role)) ?? readPane(ctx, pane);

/** All that one of an agent's windows has shown. `isLive` is whether more may come. */
export const readOutput = defineStep({
  name: 'output',
  input: roleSchema,
  output: z.object({ lines: z.array(z.string()), isLive: z.boolean() }),
  isReadOnly: true,
  async run(ctx, agent, role) {
    const kept = readIfExists(keptOutputFile(ctx, agent, role));
    if (kept !== undefined) return { lines: kept.split('\n'), isLive: false };
    const pane = await requirePane(ctx, agent, role);
    return { lines: await readPaneOutput(ctx, agent, role, pane), isLive: !pane.dead };
  },
});

export const screenOf = defineStep({
  name: 'screen',
  input: nothing,
  output: z.array(z.string()),
  isReadOnly: true,
  async run(ctx, agent) {
    const kept = readIfExists(keptOutputFile(ctx, agent, 'agent'));
    if (kept !== undefined) return toLines(kept);
    const pane = await requirePane(ctx, agent, 'agent');
    // A dead pane may have scrolled its last output out of sight, so its history is read too.
    return pane.dead
      ? readPane(ctx, pane)
      : toLines((await captureScreens(ctx.env, [pane.id])).get(pane.id) ?? '');
  },
});

/** What an agent's program shows now, or showed when it was stopped. */
export async function readScreen(ctx: Context, id: string): Promise<string[]> {
  const agent = readAgents(ctx.paths).find((each) => each.id === id);
  return agent ? screenOf(ctx, agent) : [];
}

/** The lines of `after` that follow what it shares with `before`, whose top may have scrolled away. */
export function newLines(before: readonly string[], after: readonly string[]): string[] {
  let shared = 0;
  for (let skipped = 0; before.length - skipped > shared; skipped++) {
    let length = 0;
    while (length < after.length && before[skipped + length] === after[length]) length++;
    shared = Math.max(shared, length);
  }
  return after.slice(shared);
}

export async function readLogs(
  ctx: Context,
  input: z.input<typeof logsInput>,
): Promise<{ name: string; lines: string[] }> {
  const { name, dev } = parseInput(logsInput, input);
  const agent = await findAgent(ctx, name);
  return { name: agent.name, lines: (await readOutput(ctx, agent, dev ? 'dev' : 'agent')).lines };
}

/** Gives the output so far, then what is added, until the program ends. */
export async function* followLogs(ctx: Context, input: z.input<typeof logsInput>): AsyncGenerator<string[]> {
  const { name, dev } = parseInput(logsInput, input);
  const agent = await findAgent(ctx, name);
  const role = dev ? 'dev' : 'agent';
  let { lines, isLive } = await readOutput(ctx, agent, role);
  yield lines;
  while (isLive) {
    await sleep(FOLLOW_MS, undefined, { signal: ctx.signal });
    const shown = lines;
    ({ lines, isLive } = await readOutput(ctx, agent, role).catch((error) => {
      // An error here means that the window was closed, which ends the log. A timeout only means that a host is silent.
      if (toProblem(error).kind === 'timeout') throw error;
      return { lines: shown, isLive: false };
    }));
    yield newLines(shown, lines);
  }
}
