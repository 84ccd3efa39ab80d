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

/** It has more to do, as far as is known. */
export const AT_WORK: readonly Status[] = ['queued', 'starting', 'running', 'waiting'];

/** An open dialog. `id` is the same for as long as it is open, and differs for the next. */
export type Request = Dialog & { id: string; since: number };

export type Reading = {
  status: Status;
  exitCode?: number | undefined;
  detail?: string | undefined;
  /** The last turn ended in an error. */
  failed?: boolean | undefined;
  /** When the status began, where the program's own signals gave it. */
  since?: number | undefined;
  request?: Request | undefined;
};

/** tmux stamps activity in whole seconds, so output counts for between 2 and 3 of them. */
const ACTIVE_MS = 3000;

/** What holds for any program: whether it is there, and whether it is printing. */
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
