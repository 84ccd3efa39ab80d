import { MusterError } from '../base/error.ts';
import { findAgent } from '../fleet/agent/find.ts';
import { attachAgent } from '../fleet/session/attach.ts';
import { findViewer } from '../tmux/attach.ts';
import { NAME_ARGUMENT, nameOrHere } from './agent-argument.ts';
import { type Define, examples } from './app.ts';

export const define: Define = (command, app) => {
  command
    .argument(...NAME_ARGUMENT)
    .option('--dev', "open its dev server's window")
    .action(async (typed: string | undefined, { dev }: { dev?: boolean }) => {
      const { ctx, terminal } = app;
      const name = await nameOrHere(app, typed);
      const agent = await findAgent(ctx, name);
      if (!terminal.streams.stdin.isTTY && (agent.host || !(await findViewer(ctx.env)))) {
        throw new MusterError('usage', 'attach needs a terminal.', {
          hint: `read its output with: muster logs ${name}`,
        });
      }
      await attachAgent(ctx, agent, dev ? 'dev' : 'agent');
    });
  examples(command, 'muster attach sarah    # its status bar shows the keys that lead back');
};
