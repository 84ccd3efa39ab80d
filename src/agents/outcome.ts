/**
 * An outcome answers "did the agent finish?". A status says what its program is doing now, whereas an outcome says how
 * its latest turn went, and is still known after the program has ended. `fleet/status/outcome.ts` decides the outcome,
 * and this file says what each one means.
 */
import type { Status } from './status.ts';

export const OUTCOMES = ['working', 'needs-you', 'finished', 'failed', 'interrupted', 'unknown'] as const;

export type Outcome = (typeof OUTCOMES)[number];

export const ENDINGS = ['finished', 'failed', 'interrupted', 'unknown'] as const;

/** How a turn ended. `detail` gives the error of one that failed. */
export type Ending = { outcome: (typeof ENDINGS)[number]; detail?: string | undefined };

/** The `detail` by which an adapter says that Esc or a denied request ended the turn. */
export const INTERRUPTED = 'interrupted';

/** What an adapter says of the last turn, along with a status. */
export type TurnReport = {
  /** More about the status, such as an API error, or INTERRUPTED. */
  detail?: string | undefined;
  /** Whether the last turn ended in an error. */
  failed?: boolean | undefined;
};

/** The ending of a turn that an adapter reports as over. */
export function endingOf({ failed, detail }: TurnReport): Ending {
  if (failed) return { outcome: 'failed', detail };
  return { outcome: detail === INTERRUPTED ? 'interrupted' : 'finished' };
}

type StatusAndOutcome = {
  status: Status;
  outcome: Outcome;
  exitCode?: number | null | undefined;
  detail?: string | null | undefined;
  /** Set if a provider's usage limit has stopped the agent. */
  limit?: object | null | undefined;
};

/** Whether an agent's files may still change. A running program whose status can't be read may be working silently. */
export const mayBeWorking = ({ status, outcome }: StatusAndOutcome) =>
  outcome === 'working' || outcome === 'needs-you' || status === 'unknown';

/** An interrupted agent needs the user, unless it is stopped: the user most likely did that on purpose. */
export const needsYou = ({ status, outcome }: StatusAndOutcome) =>
  outcome === 'needs-you' || outcome === 'failed' || (outcome === 'interrupted' && status !== 'stopped');

/** Says why an agent's work may be incomplete, in words that follow its name. Undefined if it finished. */
export function whyUnfinished({ status, outcome, exitCode, detail }: StatusAndOutcome): string | undefined {
  switch (outcome) {
    case 'finished':
      return undefined;
    case 'working':
    case 'needs-you':
      return `is still ${status}`;
    case 'interrupted':
      return 'was interrupted';
    case 'failed':
      return exitCode ? `exited with ${exitCode}` : `failed${detail ? ` (${detail})` : ''}`;
    case 'unknown':
      return status === 'unknown' ? 'may still be working' : 'is not known to have finished';
  }
}

/** Puts status and outcome in a word or two, for people. Only an agent that finished is called `ready`. */
export function statusLabel({ status, outcome, exitCode, limit }: StatusAndOutcome): string {
  if (limit && (status === 'ready' || status === 'running')) return 'limited';
  if (status === 'ready') return outcome === 'finished' ? status : outcome;
  if (status === 'stopped') return outcome === 'unknown' ? status : `${status} (${outcome})`;
  if (status !== 'exited') return status;
  const code = exitCode ?? undefined;
  const codeTellsAll = code !== undefined && outcome === (code === 0 ? 'finished' : 'failed');
  return `${status} (${codeTellsAll ? code : outcome})`;
}
