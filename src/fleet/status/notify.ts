import fs from 'node:fs';
import { OWNER_VARIABLE } from '../../agents/owned-processes.ts';
import { toProblem } from '../../base/error.ts';
import { readIfExists, writeAtomic } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { notifyLock } from '../../state/locks.ts';
import { metadataFile } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { safeConfigOf } from '../project.ts';
import { workspaceEnvironment } from '../workspace/environment.ts';
import { runUserCommand } from '../workspace/user-command.ts';
import { endedFile } from './outcome.ts';
import type { AgentStatus } from './read-status.ts';

export type Notice = {
  name: string;
  event: 'waiting' | 'finished' | 'failed' | 'interrupted' | 'died';
  message: string;
};

const COMMAND_TIMEOUT_MS = 30_000;
const MAX_MESSAGE_LENGTH = 300;

function noticeFor(seen: AgentStatus): Notice | undefined {
  const { status, outcome, request, exitCode } = seen;
  const { name } = seen.agent;
  const detail = seen.detail === outcome ? undefined : seen.detail;
  const notice = (event: Notice['event'], text: string) => {
    const message = `${name} ${text}${detail ? ` (${detail})` : ''}`.replace(/\p{Cc}+/gu, ' ');
    return { name, event, message: message.slice(0, MAX_MESSAGE_LENGTH) };
  };
  if (request) return notice('waiting', `asks: ${request.summary}`);
  if (status === 'ready' || (status === 'exited' && exitCode === 0)) {
    if (outcome === 'finished') return notice(outcome, 'has finished');
    if (outcome === 'failed') return notice(outcome, 'has failed');
    return outcome === 'interrupted' ? notice(outcome, 'was interrupted') : undefined;
  }
  if (status === 'exited')
    return notice('died', exitCode === undefined ? 'has died' : `exited with code ${exitCode}`);
  return status === 'stopped' ? notice('died', 'has lost its tmux session') : undefined;
}

/** Returns a key that differs from one occasion for a notice to the next. It is empty while there is no occasion. */
function occasionOf({ status, request, activity, startedAt }: AgentStatus): string {
  const isAtRest = ['ready', 'waiting', 'exited', 'stopped'].includes(status);
  return isAtRest
    ? [status, startedAt, request?.id, status === 'ready' && (activity?.turns ?? activity?.mark)].join()
    : '';
}

/** Says whether the user's own `kill`, `stop` or `undo` explains why the program is gone, so that no notice is due. */
function wasEnded(ctx: Context, { agent, status }: AgentStatus): boolean {
  if (status !== 'exited' && status !== 'stopped') return false;
  return (
    agent.phase === 'restoring' ||
    !fs.existsSync(ctx.paths.agent(agent.id)) ||
    fs.existsSync(endedFile(ctx, agent))
  );
}

/**
 * Says whether this process is the first to announce the occasion. Several commands may be watching one agent, and
 * the `notify` command should run only once.
 */
function claim(ctx: Context, seen: AgentStatus): Promise<boolean> {
  const file = metadataFile(ctx, seen.agent, 'notified');
  const occasion = `${occasionOf(seen)} ${seen.since}`;
  return withLock(notifyLock(ctx.paths, seen.agent.id), () => {
    if (readIfExists(file) === occasion || !fs.existsSync(ctx.paths.agent(seen.agent.id))) return false;
    writeAtomic(file, occasion);
    return true;
  });
}

async function announce(
  ctx: Context,
  seen: AgentStatus,
  notice: Notice,
  onNotice: (notice: Notice) => void,
): Promise<void> {
  const { agent } = seen;
  const { notify } = await safeConfigOf(ctx, agent, ['notify']);
  if (notify === undefined) return onNotice(notice);
  if (!(await claim(ctx, seen))) return;
  const env = {
    ...workspaceEnvironment(ctx, {
      // The command is the watcher's process, so killing the agent must not end it.
      owner: ctx.env[OWNER_VARIABLE],
      name: agent.name,
      folder: agent.worktree_path,
      checkout: agent.checkout,
    }),
    MUSTER_EVENT: notice.event,
    MUSTER_MESSAGE: notice.message,
  };
  const { exitCode, output } = await runUserCommand({ cwd: agent.checkout, env }, notify, {
    timeoutMs: COMMAND_TIMEOUT_MS,
    signal: ctx.signal,
    leavesChildren: true,
    sharesTerminal: true,
  });
  if (exitCode !== 0) ctx.warn(`The notify command exited with ${exitCode ?? 1}. ${output.trim()}`);
}

/**
 * Returns a function to call with each reading of the statuses. It announces what has changed since the last reading,
 * by the `notify` command if there is one, and otherwise through `onNotice`.
 */
export function createNotifier(ctx: Context, onNotice: (notice: Notice) => void) {
  const warnOfFailure = (error: unknown) => ctx.signal.aborted || ctx.warn(toProblem(error).message);
  let occasions: Map<string, string> | undefined;
  return (statuses: readonly AgentStatus[]): void => {
    const before = occasions;
    occasions = new Map(statuses.map((seen) => [seen.agent.id, occasionOf(seen)]));
    for (const seen of before ? statuses : []) {
      const notice =
        occasionOf(seen) !== before?.get(seen.agent.id) && !wasEnded(ctx, seen) && noticeFor(seen);
      if (notice) announce(ctx, seen, notice, onNotice).catch(warnOfFailure);
    }
  };
}
