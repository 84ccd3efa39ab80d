import * as z from 'zod';
import type { Hosts } from '../../fleet/context.ts';
import { defineStep } from '../../fleet/remote-steps.ts';
import { requirePane, roleSchema } from '../../fleet/session/logs.ts';
import { runClient, selectPane, serverSocket } from '../../tmux/attach.ts';
import { refreshBar } from '../../tmux/bar.ts';
import { machineOf } from '../machines/find-machine.ts';
import type { Argv } from '../machines/machine.ts';

/** Makes one of the agent's windows the current one, and says where tmux on the host finds its session. */
export const selectWindow = defineStep({
  name: 'select',
  input: roleSchema,
  output: z.object({ socket: z.string().startsWith('/'), session: z.string().regex(/^\$\d+$/) }),
  async run(ctx, agent, role) {
    const pane = await requirePane(ctx, agent, role);
    await refreshBar(ctx.env, pane.sessionId, agent.name);
    await selectPane(ctx.env, pane);
    return { socket: await serverSocket(ctx.env), session: pane.sessionId };
  },
});

/** Hands this terminal to a tmux client that runs on the host. */
export const attach: Hosts['attach'] = async (ctx, agent, role, manner) => {
  const machine = machineOf(ctx, agent);
  await machine.login?.open(ctx);
  const { socket, session } = await selectWindow(ctx, agent, role);
  // -d clears a client that a dropped connection has left attached.
  const tmux: Argv = ['tmux', '-u', '-S', socket, 'attach-session', '-d', '-t', session];
  return runClient(machine.env, machine.command(tmux, { isTerminal: true }), manner);
};
