import { MusterError } from '../base/error.ts';
import { findAgent } from '../fleet/agent/find.ts';
import { answer, type Define, examples, JSON_FLAG, type JsonOption } from './app.ts';

export const define: Define = (command, app) => {
  command
    .argument('<name>', 'the agent')
    .option(...JSON_FLAG)
    .action(async (name: string, options: JsonOption) => {
      const agent = await findAgent(app.ctx, name);
      if (agent.host)
        throw new MusterError(
          'failed',
          `${agent.name}'s worktree is on ${agent.host.name}, at ${agent.worktree_path}.`,
          { hint: `run a command there: muster run --agent ${agent.name} COMMAND` },
        );
      answer(app, options, { name: agent.name, worktree: agent.worktree_path }, ({ worktree }) => [worktree]);
    });
  examples(command, 'cd "$(muster path sarah)"');
};
