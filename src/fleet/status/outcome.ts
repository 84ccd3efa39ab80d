/**
 * The one rule for whether an agent finished. It rests on evidence that is written whether or not muster is watching:
 * the exit code, the program's own records of its turns, and its last output. `agents/outcome.ts` defines the
 * outcomes.
 */

import type { Activity } from '../../agents/adapter.ts';
import { launchesIn } from '../../agents/events.ts';
import { type JobProgress, jobFile } from '../../agents/job.ts';
import { type Ending, endingOf, INTERRUPTED, type Outcome } from '../../agents/outcome.ts';
import { readLastOutput } from '../../agents/patterns.ts';
import { findAdapter } from '../../agents/programs/index.ts';
import {
  forgetEnding,
  readStoredEnding,
  type StoredEnding,
  storeEnding,
} from '../../agents/stored-ending.ts';
import { wasLastSeenAskingForTrust } from '../../agents/turn.ts';
import { lstatIfExists, readIfExists } from '../../base/files.ts';
import type { Agent } from '../../state/record.ts';
import { adapterRecordsOf } from '../agent/adapter-records.ts';
import { slotOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import type { AgentStatus, StatusWithoutOutcome } from './read-status.ts';

const UNKNOWN: Ending = { outcome: 'unknown' };
const CUT_SHORT: Ending = { outcome: 'interrupted' };

/** A shell's exit codes for SIGHUP, SIGINT and SIGTERM, by which someone else ends a program. */
const ENDED_BY_SIGNAL = [129, 130, 143];

/** This file exists from when muster ends an agent's program until the program is launched again. */
export const endedFile = (ctx: Context, agent: Agent) => jobFile(slotOf(ctx, agent), 'ended');

/**
 * The last output of a program that has status patterns. It is written when the pane closes, even if tmux was killed.
 */
export const lastOutputFile = (ctx: Context, agent: Agent) => jobFile(slotOf(ctx, agent), 'tail');

/**
 * Reads how the last turn ended from the program's own records: either in this launch, or in the latest earlier
 * launch that had a turn.
 */
function recordedEnding(ctx: Context, agent: Agent, when: 'now' | 'earlier'): Ending | undefined {
  const lastEnding = findAdapter(agent.program.adapter)?.lastEnding;
  if (!lastEnding) return undefined;
  const records = adapterRecordsOf(ctx, agent);
  const launches = launchesIn(records.history).reverse();
  try {
    for (const events of when === 'now' ? launches.slice(0, 1) : launches.slice(1)) {
      const ending = lastEnding({ ...records, events });
      if (ending) return ending;
    }
    return undefined;
  } catch {
    // The files are the program's own, and one that can't be read must not hide the other agents.
    return UNKNOWN;
  }
}

/** A program that is idle has either ended a turn, or has been launched again and not been given one. */
function endingWhenReady(ctx: Context, agent: Agent, activity: Activity): Ending {
  const shown = endingOf(activity);
  if (activity.turns) return shown;
  const dir = ctx.paths.agent(agent.id);
  const stored = readStoredEnding(dir);
  if (stored?.stage === 'relaunched' && agent.program.patterns)
    storeEnding(dir, { ...stored, stage: 'idle' });
  if (shown.outcome !== 'finished' || recordedEnding(ctx, agent, 'now')) return shown;
  return stored ?? recordedEnding(ctx, agent, 'earlier') ?? (activity.turns === 0 ? UNKNOWN : shown);
}

/** Finds the ending of a program that was ended from outside. `carried` is the ending from before this launch. */
function endingWhenCutOff(ctx: Context, agent: Agent, carried: StoredEnding | undefined): Ending {
  const recalled = recordedEnding(ctx, agent, 'now');
  if (recalled) return recalled;
  const { patterns, adapter } = agent.program;
  if (patterns) {
    const shown = readLastOutput(patterns, readIfExists(lastOutputFile(ctx, agent)) ?? '');
    if (shown === 'ready') return carried ?? { outcome: 'finished' };
    if (shown) return CUT_SHORT;
  } else if (!findAdapter(adapter)?.read) {
    // Such a program finishes by exiting, which it did not get to do.
    return CUT_SHORT;
  }
  const earlier = recordedEnding(ctx, agent, 'earlier');
  // Unless the program is known to record its turns, it may have begun another unseen.
  if (!earlier && carried?.outcome === 'finished') return UNKNOWN;
  return carried ?? earlier ?? UNKNOWN;
}

/** Returns the exit code only if the program exited by itself. One that muster ends may exit with any code, even 0. */
function ownExitCode(ctx: Context, agent: Agent, { exitCode }: JobProgress): number | undefined {
  if (exitCode === undefined || ENDED_BY_SIGNAL.includes(exitCode)) return undefined;
  const endedAt = lstatIfExists(endedFile(ctx, agent))?.mtimeMs;
  const exitedAt = lstatIfExists(jobFile(slotOf(ctx, agent), 'exit'))?.mtimeMs ?? 0;
  return endedAt === undefined || exitedAt < endedAt ? exitCode : undefined;
}

function endingWhenGone(ctx: Context, { agent, status }: StatusWithoutOutcome, job: JobProgress): Ending {
  const dir = ctx.paths.agent(agent.id);
  const stored = readStoredEnding(dir);
  if (stored?.stage === 'ended') return stored;
  // Uzi's shell doesn't say how its program ended.
  if (agent.adopted) return UNKNOWN;

  const exitCode = ownExitCode(ctx, agent, job);
  if (exitCode === 0) {
    if (wasLastSeenAskingForTrust(dir)) return CUT_SHORT;
    // An exit with 0 doesn't finish a turn that failed or was under way. Nor does a launch in which nothing was
    // asked.
    return recordedEnding(ctx, agent, 'now') ?? stored ?? { outcome: 'finished' };
  }
  if (exitCode !== undefined)
    return { outcome: 'failed', detail: job.isSettingUp ? 'setup failed' : `exited with ${exitCode}` };
  if (status === 'exited' && job.exitCode === undefined && !lstatIfExists(endedFile(ctx, agent)))
    return { outcome: 'failed', detail: 'its program died' };
  if (job.startedAt === undefined) return stored ?? (agent.prompted ? UNKNOWN : CUT_SHORT);
  return endingWhenCutOff(ctx, agent, stored);
}

function decide(
  ctx: Context,
  seen: StatusWithoutOutcome,
  job: JobProgress,
): { outcome: Outcome; detail?: string | undefined } {
  const { agent, status, activity } = seen;
  if (status === 'exited' || status === 'stopped') return endingWhenGone(ctx, seen, job);
  if (status === 'ready' && activity) return endingWhenReady(ctx, agent, activity);
  if (status === 'unknown') return UNKNOWN;
  // The user may type a turn straight into a program with patterns. The only sign of that is to see it busy.
  const dir = ctx.paths.agent(agent.id);
  if (agent.program.patterns && activity && readStoredEnding(dir)?.stage === 'idle') forgetEnding(dir);
  return { outcome: status === 'waiting' ? 'needs-you' : 'working' };
}

/** Adds the outcome to what was seen of an agent on this machine. */
export function withOutcome(ctx: Context, seen: StatusWithoutOutcome, job: JobProgress): AgentStatus {
  const { outcome, detail } = decide(ctx, seen, job);
  if (seen.status === 'ready') {
    const carried = outcome === 'interrupted' ? INTERRUPTED : detail;
    return { ...seen, outcome, failed: outcome === 'failed', detail: seen.detail ?? carried };
  }
  // The detail is left out if it would only repeat an exit code that is shown anyway.
  return { ...seen, outcome, detail: seen.detail ?? (seen.exitCode ? undefined : detail) };
}

/** Stores the outcome of an agent whose program muster has now ended, given its status from just before that. */
export function storeOutcome(ctx: Context, { agent, outcome, detail, exitCode }: AgentStatus): void {
  const ending: Ending =
    outcome === 'working' || outcome === 'needs-you'
      ? CUT_SHORT
      : { outcome, detail: outcome === 'failed' ? (detail ?? `exited with ${exitCode}`) : undefined };
  storeEnding(ctx.paths.agent(agent.id), { ...ending, stage: 'ended' });
}
