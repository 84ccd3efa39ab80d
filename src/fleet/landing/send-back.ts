/** Gives an agent more to do, and waits until it has done it. The caller must hold no lock, since that takes long. */

import { MusterError } from '../../base/error.ts';
import { wholePrompt } from '../../state/long-prompts.ts';
import type { Agent } from '../../state/record.ts';
import { findConversation } from '../agent/adapter-records.ts';
import { describeFailure, endOfOutput, printable } from '../checks/failure-message.ts';
import type { CheckResult } from '../checks/run-checks.ts';
import type { Context } from '../context.ts';
import { followUntil } from '../feed/until.ts';
import type { FleetUpdate } from '../feed/update.ts';
import { waitFor } from '../feed/wait.ts';
import { wantedForWork, workChanges } from '../feed/work.ts';
import { deliver } from '../messages/send.ts';
import { configOf } from '../project.ts';
import { withAgent } from '../recovery/lock-agents.ts';
import { resumeOne } from '../session/resume.ts';
import { hasSignals, readAgentStatus } from '../status/read-status.ts';
import { readWork } from '../work/read-work.ts';

export const SEND_BACK_TIMEOUT_MS = 30 * 60_000;

const OUTPUT_LINES = 80;
/** How long a program whose status can't be read must be silent to count as done, with and without a changed file. */
const QUIET_MS = { afterChange: 3000, otherwise: 60_000 };

export function failureMessage(branch: string, failures: readonly CheckResult[]): string {
  return [
    `Your work, combined with the latest ${branch}, fails its checks. Fix the cause, and don't weaken or remove tests.`,
    ...failures.flatMap((failure) => [
      '',
      printable(`Failed: ${describeFailure(failure)}, running: ${failure.command}`),
      ...endOfOutput(failure, OUTPUT_LINES).map((line) => `| ${line}`),
    ]),
    '',
    'That is the end of the output.',
  ].join('\n');
}

/** Waits for the agents to finish their turns, or to stop. */
export async function awaitTurns(
  ctx: Context,
  agents: readonly Agent[],
  timeoutMs: number | undefined,
): Promise<void> {
  const { problem } = await waitFor(ctx, agents, { until: ['ready', 'exited', 'stopped'], timeoutMs });
  if (problem?.kind === 'timeout')
    throw new MusterError('timeout', problem.message, {
      outcome: 'nothing-landed',
      hint: 'allow longer with --timeout',
    });
}

/** Waits for the agent to fall silent. That it is then done is a guess, which is safe because the work is checked again. */
async function awaitQuiet(ctx: Context, agent: Agent, before: string, timeoutMs: number): Promise<void> {
  let tree = before;
  let changedAt = Date.now();
  const mayHaveChanged = workChanges();
  async function readTree(): Promise<void> {
    const now = (await readWork(ctx, agent)).tree;
    if (now !== tree) changedAt = Date.now();
    tree = now;
  }
  async function isQuiet(update: FleetUpdate): Promise<boolean> {
    // An agent that has been killed has no status.
    const { status = 'stopped', pane, silence } = update.statuses[0] ?? {};
    if (status === 'exited' || status === 'stopped') return true;
    const seemsQuiet = () =>
      status === 'unknown' &&
      !silence &&
      update.readAt - Math.max(changedAt, pane?.activeAt ?? 0) >
        (tree === before ? QUIET_MS.otherwise : QUIET_MS.afterChange);
    // The feed tells of an edit a little after it is made, so the files themselves have the last word.
    if (mayHaveChanged(update) || seemsQuiet()) await readTree();
    return seemsQuiet();
  }
  if (await followUntil(ctx, wantedForWork(agent.id), timeoutMs, isQuiet)) return;
  throw new MusterError('timeout', `Timed out waiting for ${agent.name}.`, {
    outcome: 'nothing-landed',
    hint: 'allow longer with --timeout',
  });
}

/**
 * Gives the agent `text` for another turn. A program that has ended is started again: in its
 * conversation if it has one, and otherwise with the task restated.
 */
export async function handBack(ctx: Context, agent: Agent, text: string): Promise<void> {
  const { status } = await readAgentStatus(ctx, agent);
  const hasEnded = status === 'exited' || status === 'stopped';
  const opening =
    hasEnded && !(await findConversation(ctx, agent))
      ? `${text}\n\nThe task was:\n${wholePrompt(ctx, agent).slice(0, 20_000)}`
      : undefined;
  if (hasEnded)
    await withAgent(ctx, agent, async (current) =>
      resumeOne(ctx, current, await configOf(ctx, current), opening ?? ''),
    );
  if (opening === undefined) await deliver(ctx, agent, { text: printable(text), raw: false });
}

/** Sends `text` to the agent and waits for its turn to end. */
export async function sendBack(
  ctx: Context,
  agent: Agent,
  text: string,
  timeoutMs = SEND_BACK_TIMEOUT_MS,
): Promise<void> {
  const before = (await readWork(ctx, agent)).tree;
  await handBack(ctx, agent, text);
  if (hasSignals(agent)) return awaitTurns(ctx, [agent], timeoutMs);
  ctx.progress(`Waiting for ${agent.name}`);
  return awaitQuiet(ctx, agent, before, timeoutMs);
}
