import { attachTo } from '../../tmux/sessions.ts';
import { routed } from '../remote-steps.ts';
import { requirePane } from './logs.ts';

/** Hands this terminal to one of an agent's windows. Resolves to tmux's exit code. */
export const attachAgent = routed('attach', async (ctx, agent, role) =>
  attachTo(ctx.env, await requirePane(ctx, agent, role)),
);
