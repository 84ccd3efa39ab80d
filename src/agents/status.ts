import type { Pane } from '../tmux/panes.ts';
import type { Dialog } from './dialog.ts';
import type { JobProgress } from './job.ts';

export const STATUSES = [
  'queued',
  'starting',
  'running',
  'waiting',
  'ready',
  'exited',
  'stopped',
  'unknown',
] as const;

export type Status = (typeof STATUSES)[number];

/** The statuses of an agent that has more work to do, as far as is known. */
export const AT_WORK: readonly Status[] = ['queued', 'starting', 'running', 'waiting'];

/** An open dialog, with its `dialogId` and the time at which it opened. */
export type Request = Dialog & { id: string; since: number };

/** An agent's status at one moment, with the details that go with it. */
export type Reading = {
  status: Status;
  exitCode?: number | undefined;
  detail?: string | undefined;
  /** The last turn ended in an error. */
  failed?: boolean | undefined;
  /** When the status began. It is set only for a status that was read from the program's own signals. */
  since?: number | undefined;
  request?: Request | undefined;
};

/** tmux records a pane's activity in whole seconds, so output counts as recent for between 2 and 3 seconds. */
const ACTIVE_MS = 3000;

/** Reads the status that needs no adapter: whether the program is there, and whether it has printed recently. */
export function readProcessStatus(pane: Pane | undefined, job: JobProgress, now = Date.now()): Reading {
  if (!pane) return { status: 'stopped' };
  if (job.exitCode !== undefined && job.isSettingUp) {
    return { status: 'exited', exitCode: job.exitCode, detail: 'setup failed' };
  }
  if (pane.dead || job.exitCode !== undefined) return { status: 'exited', exitCode: job.exitCode };
  if (job.startedAt === undefined)
    return { status: 'starting', detail: job.isSettingUp ? 'running setup' : undefined };
  return { status: now - pane.activeAt < ACTIVE_MS ? 'running' : 'unknown' };
}
