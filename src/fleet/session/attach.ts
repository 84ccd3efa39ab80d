import { MusterError } from '../../base/error.ts';
import type { Agent } from '../../state/record.ts';
import { attachTo, type Manner } from '../../tmux/attach.ts';
import { refreshBar } from '../../tmux/bar.ts';
import type { Context } from '../context.ts';
import { perMachine } from '../remote-steps.ts';
import { type Role, requirePane } from './logs.ts';

/** Resolves to tmux's exit code. */
async function attachHere(ctx: Context, agent: Agent, role: Role, manner: Manner): Promise<number> {
  const pane = await requirePane(ctx, agent, role);
  await refreshBar(ctx.env, pane.sessionId, agent.name);
  return attachTo(ctx.env, pane, manner);
}

declare module '../context.ts' {
  interface Hosts {
    attach: typeof attachHere;
  }
}

const attach = perMachine(attachHere, (hosts) => hosts.attach);

/** Shows one of an agent's windows on this terminal. */
export async function attachAgent(
  ctx: Context,
  agent: Agent,
  role: Role,
  manner: Manner = 'switch',
): Promise<void> {
  if ((await attach(ctx, agent, role, manner)) !== 0)
    throw new MusterError('failed', `tmux couldn't attach to ${agent.session}.`);
}
