/**
 * The one answer to "did it finish?". A status says what an agent's program is doing now. An outcome says how its
 * latest turn stands, and outlives the program. `fleet/status/outcome.ts` decides it, and this file says what it means.
 */
import type { Status } from './status.ts';

export const OUTCOMES = ['working', 'needs-you', 'finished', 'failed', 'interrupted', 'unknown'] as const;

export type Outcome = (typeof OUTCOMES)[number];

export const ENDINGS = ['finished', 'failed', 'interrupted', 'unknown'] as const;

/** How a turn ended. `detail` gives the error of one that failed. */
export type Ending = { outcome: (typeof ENDINGS)[number]; detail?: string | undefined };

/** The `detail` by which an adapter says that Esc or a denied request ended the turn. */
export const INTERRUPTED = 'interrupted';

/** The ending of a turn that an adapter reports as over. */
export function endingOf({
  failed,
  detail,
}: {
  failed?: boolean | undefined;
  detail?: string | undefined;
}): Ending {
  if (failed) return { outcome: 'failed', detail };
  return { outcome: detail === INTERRUPTED ? 'interrupted' : 'finished' };
}

export type Standing = {
  status: Status;
  outcome: Outcome;
  exitCode?: number | null | undefined;
  detail?: string | null | undefined;
};

/** Whether its files may still change. A live program whose status can't be read may be working in silence. */
export const mayBeWorking = ({ status, outcome }: Standing) =>
  outcome === 'working' || outcome === 'needs-you' || status === 'unknown';

/** Why its work may be only part of what it meant to do, as words to follow its name. Undefined if it finished. */
export function whyUnfinished({ status, outcome, exitCode, detail }: Standing): string | undefined {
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

/** Status and outcome in a word or two, for people. Only an agent that finished is called `ready`. */
export function standingLabel({ status, outcome, exitCode }: Standing): string {
  if (status === 'ready') return outcome === 'finished' ? status : outcome;
  if (status === 'stopped') return outcome === 'unknown' ? status : `${status} (${outcome})`;
  if (status !== 'exited') return status;
  const code = exitCode ?? undefined;
  const codeTellsAll = code !== undefined && outcome === (code === 0 ? 'finished' : 'failed');
  return `${status} (${codeTellsAll ? code : outcome})`;
}
