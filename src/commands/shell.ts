import { findAgent } from '../fleet/agent/find.ts';
import { placeToVisit } from '../fleet/session/visit.ts';
import { handOver } from '../ui/hand-over.ts';
import { NAME_ARGUMENT, nameOrHere } from './agent-argument.ts';
import { type Define, examples } from './app.ts';

export const define: Define = (command, app) => {
  command
    .description("Open your shell in an agent's worktree, with the agent's variables, such as PORT.")
    .argument(...NAME_ARGUMENT)
    .action(async (name: string | undefined) => {
      const { ctx, terminal } = app;
      const agent = await findAgent(ctx, await nameOrHere(app, name));
      const place = placeToVisit(ctx, agent);
      const where = agent.sandbox ? 'worktree and sandbox' : 'worktree';
      if (terminal.streams.stdin.isTTY) terminal.note(`In ${agent.name}'s ${where}. Leave it with exit.`);
      app.exitCode = await handOver(place, ctx.env.SHELL || '/bin/sh', []);
    });
  examples(command, 'muster shell sarah');
};
