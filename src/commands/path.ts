import { findAgent } from '../fleet/agent/find.ts';
import { requireLocalFolder } from '../fleet/session/visit.ts';
import { NAME_ARGUMENT, nameOrHere } from './agent-argument.ts';
import { answer, type Define, examples, JSON_FLAG, type JsonOption } from './app.ts';

export const define: Define = (command, app) => {
  command
    .argument(...NAME_ARGUMENT)
    .option(...JSON_FLAG)
    .action(async (name: string | undefined, options: JsonOption) => {
      const agent = await findAgent(app.ctx, await nameOrHere(app, name));
      requireLocalFolder(agent);
      answer(app, options, { name: agent.name, worktree: agent.worktree_path }, ({ worktree }) => [worktree]);
    });
  examples(command, 'cd "$(muster path sarah)"');
};
