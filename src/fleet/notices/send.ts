/** Sends one notice: by the `notify` command, or else to the desktop, or else to the attached tmux clients. */
import { MusterError, toProblem } from '../../base/error.ts';
import { messageClients } from '../../tmux/clients.ts';
import type { Context } from '../context.ts';
import { readSafeConfig } from '../project.ts';
import { workspaceEnvironment } from '../workspace/environment.ts';
import { runUserCommand } from '../workspace/user-command.ts';
import { showOnDesktop } from './desktop.ts';
import { inOneLine, type Notice, textOf } from './notice.ts';

const COMMAND_TIMEOUT_MS = 30_000;

/** A config that can't be read counts as having no command, so that the user still hears of the event. */
export async function notifyCommandFor(
  ctx: Context,
  { checkout, configFile }: Notice,
): Promise<string | undefined> {
  try {
    return (await readSafeConfig(ctx, checkout, configFile, ['notify'])).notify;
  } catch (error) {
    ctx.warn(toProblem(error).message);
    return undefined;
  }
}

async function runNotifyCommand(ctx: Context, notice: Notice, command: string): Promise<void> {
  const { checkout, agents = [] } = notice;
  const [first] = agents;
  // The command has no owner, so that killing the agent doesn't end it.
  const identity = {
    owner: undefined,
    name: first?.name,
    folder: first?.worktree_path ?? checkout,
    checkout,
  };
  const env = {
    ...workspaceEnvironment(ctx, identity),
    MUSTER_EVENT: notice.event,
    MUSTER_MESSAGE: inOneLine(notice),
    MUSTER_AGENTS: agents.map(({ name }) => name).join(' '),
  };
  // It gets no signal, because a notice that has been claimed is sent by nobody else.
  const options = { timeoutMs: COMMAND_TIMEOUT_MS, leavesChildren: true, sharesTerminal: true };
  const { exitCode, timedOut, output } = await runUserCommand({ cwd: checkout, env }, command, options);
  if (exitCode === 0) return;
  const fault = timedOut ? `ran for over ${COMMAND_TIMEOUT_MS / 1000} s` : `exited with ${exitCode ?? 1}`;
  throw new MusterError('failed', `The notify command ${fault}.`, { output });
}

/** Sends a notice with the environment of `ctx`, and says which way it went. Throws if the `notify` command fails. */
export async function sendNotice(
  ctx: Context,
  notice: Notice,
): Promise<'notify' | 'desktop' | 'tmux' | 'nobody'> {
  const command = await notifyCommandFor(ctx, notice);
  if (command !== undefined) {
    await runNotifyCommand(ctx, notice, command);
    return 'notify';
  }
  const { repository, headline, details } = textOf(notice);
  if (await showOnDesktop(ctx.env, `muster: ${repository}`, [headline, ...details].join('\n')))
    return 'desktop';
  return (await messageClients(ctx.env, `muster: ${inOneLine(notice)}`)) ? 'tmux' : 'nobody';
}
