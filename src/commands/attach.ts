import { MusterError } from '../base/error.ts';
import { findAgent } from '../fleet/agent/find.ts';
import { attachAgent } from '../fleet/session/attach.ts';
import { isInsideServer } from '../tmux/sessions.ts';
import { type Define, examples } from './app.ts';

export const define: Define = (command, app) => {
  command
    .argument('<name>', 'the agent')
    .option('--dev', "open its dev server's window")
    .action(async (name: string, { dev }: { dev?: boolean }) => {
      const { ctx, terminal } = app;
      const agent = await findAgent(ctx, name);
      if (!terminal.streams.stdin.isTTY && (agent.host || !(await isInsideServer(ctx.env)))) {
        throw new MusterError('usage', 'attach needs a terminal.', {
          hint: `read its output with: muster logs ${name}`,
        });
      }
      if ((await attachAgent(ctx, agent, dev ? 'dev' : 'agent')) !== 0)
        throw new MusterError('failed', `tmux couldn't attach to ${agent.session}.`);
    });
  examples(command, 'muster attach sarah    # leave with the tmux prefix, then d');
};
