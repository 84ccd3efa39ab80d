import type { Agent } from '../../state/record.ts';
import { attachTo } from '../../tmux/sessions.ts';
import type { Context } from '../context.ts';
import { perMachine } from '../remote-steps.ts';
import { type Role, requirePane } from './logs.ts';

/** Hands this terminal to one of an agent's windows. Resolves to tmux's exit code. */
async function attachHere(ctx: Context, agent: Agent, role: Role): Promise<number> {
  return attachTo(ctx.env, await requirePane(ctx, agent, role));
}

declare module '../context.ts' {
  interface Hosts {
    attach: typeof attachHere;
  }
}

export const attachAgent = perMachine(attachHere, (hosts) => hosts.attach);
