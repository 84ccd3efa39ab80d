import { MusterError } from '../base/error.ts';
import { attachAgent } from '../fleet/session/attach.ts';
import { findNext } from '../fleet/session/next.ts';
import type { Scope } from '../fleet/status/tally.ts';
import { findViewer } from '../tmux/attach.ts';
import { messageClients } from '../tmux/clients.ts';
import { type Define, examples } from './app.ts';

const NOBODY = 'No other agent is waiting for you.';

export const define: Define = (command, app) => {
  command
    .description(
      "Open the terminal of the agent that has waited longest: first those that ask, then those whose turn went wrong, then those that are ready. From an agent's session, go on to the one after it.",
    )
    .option('-a, --all', 'among the agents of all repositories, as when outside one')
    .action(async (scope: Scope) => {
      const { ctx, terminal } = app;
      const viewer = await findViewer(ctx.env);
      const hasTerminal = terminal.streams.stdin.isTTY;
      if (!viewer && !hasTerminal)
        throw new MusterError('usage', 'next needs a terminal.', { hint: 'see who waits: muster ls' });
      const agent = await findNext(ctx, scope, viewer?.session);
      // A key in tmux runs this with no terminal, and whatever it printed would cover the user's pane.
      if (!agent)
        return hasTerminal ? terminal.print([NOBODY]) : void (await messageClients(ctx.env, NOBODY));
      await attachAgent(ctx, agent, 'agent', agent.host && !hasTerminal ? 'popup' : 'switch');
    });
  examples(command, 'muster next');
};
