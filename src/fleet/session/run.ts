/** `muster run`, which runs a shell command in a new window of each agent's session and collects the output. */

import fs from 'node:fs';
import * as z from 'zod';
import { clearJob, type JobSlot, jobFile, prepareJob, readJobProgress } from '../../agents/job.ts';
import { MusterError, type Problem, toProblem } from '../../base/error.ts';
import { readTail, uniqueId } from '../../base/files.ts';
import { MAX_TEXT_BYTES } from '../../base/limits.ts';
import { withLock } from '../../base/lock.ts';
import { poll } from '../../base/poll.ts';
import { endProcesses, withDescendants } from '../../base/processes.ts';
import { RUN_ROLE_PREFIX } from '../../state/agent-files.ts';
import { windowsLock } from '../../state/locks.ts';
import type { Agent } from '../../state/record.ts';
import { listPanes } from '../../tmux/panes.ts';
import { closePanes } from '../../tmux/sessions.ts';
import { agentLimit, mapAgents } from '../agent/concurrency.ts';
import { selectAgents } from '../agent/find.ts';
import { exchangeWith } from '../agent/in-sandbox.ts';
import { paneOf, slotOf, worktreeOf } from '../agent/locations.ts';
import { type Context, parallelism } from '../context.ts';
import { checkText, names, parseInput } from '../input.ts';
import { defineStep } from '../remote-steps.ts';
import { sandboxOf } from '../sandbox/enter.ts';
import { environmentOf } from '../workspace/environment.ts';
import { openAgentWindows, shellCommand } from './launch.ts';

const runInput = z.object({
  command: z.string(),
  names,
  delete: z.boolean().default(false),
  jobs: z.int().min(1).optional(),
});

export type RunResult = {
  name: string;
  /** Null if the command didn't run to its end. */
  exitCode: number | null;
  output: string;
  /** The file that holds all of the output, if `output` is only the end of it. */
  log?: string | undefined;
  problem?: Problem;
};

const PANE_CHECK_MS = 1000;
/** How long to wait for the log after the command exits. A background child can keep the output open for ever. */
const FLUSH_TIMEOUT_MS = 2000;

async function awaitExit(ctx: Context, agent: Agent, slot: JobSlot): Promise<number | null> {
  const hasExited = () => readJobProgress(slot).exitCode !== undefined;
  while (!(await poll(hasExited, { timeoutMs: PANE_CHECK_MS, everyMs: 50, signal: ctx.signal }))) {
    if (paneOf(await listPanes(ctx.env), agent, slot.role)?.dead !== false) break;
  }
  await poll(() => fs.existsSync(jobFile(slot, 'flushed')), { timeoutMs: FLUSH_TIMEOUT_MS });
  return readJobProgress(slot).exitCode ?? null;
}

/**
 * Makes windows open and close one at a time, because a stopped agent's session is made with its first window and ends
 * with its last.
 */
const withWindows = (ctx: Context, agent: Agent, action: () => Promise<void>) =>
  withLock(windowsLock(ctx.paths, agent.id), action);

async function closeWindow(ctx: Context, agent: Agent, slot: JobSlot): Promise<void> {
  const pane = paneOf(await listPanes(ctx.env), agent, slot.role);
  if (!pane) return;
  // Closing the window only sends SIGHUP, which a command can ignore.
  if (ctx.signal.aborted && !pane.dead)
    await endProcesses((table) => withDescendants(table, ({ group }) => group === pane.pid));
  await withWindows(ctx, agent, () => closePanes(ctx.env, [pane.id]));
}

async function runInHere(
  ctx: Context,
  agent: Agent,
  { command, closeAfter }: { command: string; closeAfter: boolean },
): Promise<Omit<RunResult, 'name'>> {
  ctx.signal.throwIfAborted();
  const { cwd } = worktreeOf(ctx, agent);
  await exchangeWith(ctx, agent);
  const slot = slotOf(ctx, agent, RUN_ROLE_PREFIX + uniqueId());
  const log = jobFile(slot, 'log');
  const job = {
    argv: shellCommand(ctx, command),
    cwd,
    env: environmentOf(ctx, agent),
    confine: sandboxOf(ctx, agent),
    log,
  };
  try {
    await withWindows(ctx, agent, () => openAgentWindows(ctx, agent, [prepareJob(slot, job, 'run')]));
    const exitCode = await awaitExit(ctx, agent, slot);
    const { text, isWhole } = readTail(log, MAX_TEXT_BYTES);
    if (isWhole) fs.rmSync(log, { force: true });
    return { exitCode, output: text, log: isWhole ? undefined : log };
  } finally {
    if (closeAfter || ctx.signal.aborted) await closeWindow(ctx, agent, slot);
    clearJob(slot);
  }
}

export const runIn = defineStep({
  name: 'run',
  input: z.object({ command: z.string(), closeAfter: z.boolean() }),
  output: z.object({ exitCode: z.int().nullable(), output: z.string(), log: z.string().optional() }),
  needsHostEnv: true,
  uncertainty: () => 'the command ran',
  run: runInHere,
});

async function runInAgent(
  ctx: Context,
  agent: Agent,
  command: string,
  closeAfter: boolean,
): Promise<RunResult> {
  try {
    const { log, ...ran } = await runIn(ctx, agent, { command, closeAfter });
    return { name: agent.name, ...ran, log: log && agent.host ? `${agent.host.name}:${log}` : log };
  } catch (error) {
    return { name: agent.name, exitCode: null, output: '', problem: toProblem(error) };
  }
}

/** Runs a shell command in agents' worktrees, each in a new window of its session. */
export async function runCommand(ctx: Context, input: z.input<typeof runInput>): Promise<RunResult[]> {
  const options = parseInput(runInput, input);
  checkText(options.command, 'command');
  const agents = await selectAgents(ctx, options.names);
  if (agents.length === 0)
    throw new MusterError('failed', 'There are no agents here to run that in.', {
      hint: 'start one with: muster prompt TEXT',
    });
  let done = 0;
  const attempt = async (agent: Agent): Promise<RunResult> => {
    const result = await runInAgent(ctx, agent, options.command, options.delete);
    ctx.progress(`Finished in ${agent.name} (${++done}/${agents.length})`);
    return result;
  };
  const results = await mapAgents(agents, attempt, agentLimit(Math.max(4, parallelism()), options.jobs));
  ctx.signal.throwIfAborted();
  return results;
}
